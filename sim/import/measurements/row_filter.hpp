#pragma once

#include <span>
#include <string>

#include "sim/import/measurements/measurements.hpp"

namespace stepsim {

/// Forgets what some rows measured, so that no fit sees them, and returns how many they are. They meet all of the
/// conditions in `filter`, as in `source=mine,time_us<100`.
int skip_rows(const std::string& filter, std::span<Measurements> tables);

}  // namespace stepsim

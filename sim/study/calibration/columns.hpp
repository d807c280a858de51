#pragma once

#include "sim/core/error.hpp"
#include "sim/study/calibration/measurements.hpp"

namespace stepsim {

/// A table may have columns of its own, so an optional column with a slip in its name would be passed over quietly.
void warn_of_misspelt_columns(const Measurements& table, Warnings& warnings);

}  // namespace stepsim

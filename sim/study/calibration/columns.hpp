#pragma once

#include "sim/core/error.hpp"
#include "sim/study/calibration/measurements.hpp"

namespace stepsim {

/// A table may have columns and fabrics of its own, so a slip in the name of a known one would be passed over quietly.
void warn_of_slips(const Measurements& table, Warnings& warnings);

}  // namespace stepsim

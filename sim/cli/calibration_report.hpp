#pragma once

#include <string>

#include "sim/calibrate/calibrate.hpp"
#include "sim/cli/terminal.hpp"

namespace stepsim {

/// The constants, and the errors before and after.
std::string report_of(const CalibrationOutcome& outcome, const Style& style);

/// Constants that were bent towards rows which they cannot explain would spoil every later answer.
void refuse_hopeless_fit(const CalibrationOutcome& outcome);

/// Names the constants that the rows do not pin down, and those that ended at a bound.
void warn_of_loose_constants(const CalibrationOutcome& outcome, Warnings& warnings);

}  // namespace stepsim

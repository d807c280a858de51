#pragma once

#include <string>
#include <vector>

#include "sim/import/measurements/stages.hpp"
#include "sim/io/scenario/load.hpp"

namespace stepsim {

/// As the user wrote them.
struct CalibrateOptions {
  std::vector<std::string> files;  ///< Tables and folders of them, or one scenario.
  std::string output = "calibration.yaml";
  std::string step_time;
  std::string hold_out = "0.2";
  std::string leave_out;
  std::vector<std::string> skip;
  Overrides overrides;
  bool fresh = false;
};

/// Fits the constants, and writes them to `options.output`.
CalibrationOutcome calibrate(const CalibrateOptions& options, Warnings& warnings, const RunControl& control = {});

}  // namespace stepsim

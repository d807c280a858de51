#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/calibrate/experiment.hpp"
#include "sim/core/control.hpp"

namespace stepsim {

struct FittedConstant {
  Constant constant;  ///< With its value before the fit.
  double value = 0;
  bool is_identified = true;  ///< The rows narrow it to under half of what its bounds allow.
  bool is_at_bound = false;
};

struct FitResult {
  std::vector<FittedConstant> constants;  ///< Those that the rows depend on.
  /// For each row of each experiment in turn, if it has a fold: its time as a fit without that fold predicts it.
  std::vector<std::optional<Seconds>> cross_validated;
};

/// Finds the constants with which the experiments come closest to what they measured.
FitResult fit(const Constants& constants, std::span<const Experiment> experiments, const RunControl& control = {});

}  // namespace stepsim

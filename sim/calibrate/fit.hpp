#pragma once

#include <span>
#include <vector>

#include "sim/calibrate/measurements.hpp"
#include "sim/calibrate/solver.hpp"
#include "sim/core/control.hpp"

namespace stepsim {

/// One experiment of a table, with the weight of each of its rows: zero if it is held out or was not measured.
struct Trial {
  const Measurements* table = nullptr;
  const Experiment* experiment = nullptr;
  std::vector<double> weights;
};

struct FittedConstant {
  Constant constant;  ///< With its value before the fit.
  double value = 0;
  bool is_pinned = true;  ///< The rows narrow it to under half of what its bounds allow.
  bool is_at_bound = false;
};

/// Fits the constants of some trials together. Simulating is what costs, so it solves a linear model of the
/// residuals to the end, and simulates only to check the step and now and then to renew the slopes.
class Fit {
 public:
  Fit(std::vector<Trial> trials, Calibration calibration, const RunControl& control);

  void solve();
  /// Those that the rows depend on.
  [[nodiscard]] std::vector<FittedConstant> constants() const;
  /// The fit with these weights, by trial, in place of the trials'. Slow trials are not simulated again for it: the
  /// linear model at the solution stands in.
  [[nodiscard]] Calibration reweighted(std::span<const std::vector<double>> weights) const;

 private:
  [[nodiscard]] Calibration calibration_at(std::span<const double> point) const;
  void put_residuals(int trial, const Calibration& calibration, std::vector<double>& residuals) const;
  [[nodiscard]] std::vector<double> residuals_at(std::span<const double> point) const;
  [[nodiscard]] bool has_sketches() const;
  void anchor_sketches();
  void descend(double nudge);
  void renew_slopes(double nudge, bool everywhere);
  [[nodiscard]] double median_error() const;
  [[nodiscard]] bool has_slope(int constant, int trial) const;
  bool take_step(double& damping);
  [[nodiscard]] double cost() const { return objective_.cost(model_.point, model_.residuals); }

  std::vector<Trial> trials_;
  Calibration calibration_;
  const RunControl& control_;
  std::vector<Constant> constants_;
  std::vector<std::vector<int>> trials_of_constant_;
  std::vector<int> first_row_;   ///< Of each trial, among the residuals.
  std::vector<double> offsets_;  ///< By row: the logarithm of the true answer over its sketch.
  std::vector<bool> has_mattered_;
  Objective objective_;
  Linearised model_;
};

}  // namespace stepsim

#pragma once

#include <string>
#include <vector>

#include "sim/study/runs.hpp"

namespace stepsim {

struct PlanLimits {
  int layouts = 3;        ///< How many to list, each with other degrees.
  int simulations = 200;  ///< After these the search stops, and says how far from the best it may be.
};

struct Plan {
  Study study;  ///< The fastest layout first.
  std::vector<std::string> fixed_keys;
  int choices = 0;  ///< That are sound.
  int too_large = 0;
  int simulated = 0;
  /// No choice that was left untried can be more than this many times as fast as the first. One if none was left.
  double possible_speedup = 1;
  bool batch_is_open = false;  ///< The job states no global batch, so each layout has its own.
};

/// The layouts in which the scenario's model has the highest throughput. Throws a CannotRun if none fits.
Plan plan(const Subject& subject, const PlanLimits& limits = {}, const RunControl& control = {});

}  // namespace stepsim

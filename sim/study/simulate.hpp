#pragma once

#include <functional>

#include "sim/result/simulate.hpp"
#include "sim/study/study.hpp"

// How a study simulates its runs.

namespace stepsim {

/// Simulates without storing a timeline.
Result simulate_briefly(Scenario scenario, const RunControl& control);

/// Gives `run` the summary that `action` returns, or else the reason why its scenario is unsound or cannot run.
void attempt(StudyRun& run, const std::function<Summary()>& action);

/// Calls `work` for 0 … count - 1 on all cores. The control that it gets adds its progress to that of the whole, and
/// ends its simulation once `control` has thrown.
void for_each_run(int count, const std::function<void(int, const RunControl&)>& work, const RunControl& control,
                  const char* stage = "simulating");

}  // namespace stepsim

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/control.hpp"
#include "sim/io/scenario/load.hpp"
#include "sim/result/result.hpp"
#include "sim/study/study.hpp"

// What all studies of many runs have in common.

namespace stepsim {

/// A scenario as the command line names it, which a study reads again with settings of its own.
struct Subject {
  std::string scenario;
  Overrides overrides;

  /// With `settings` after those that it has.
  [[nodiscard]] Subject with(const std::vector<std::string>& settings) const;
  [[nodiscard]] Scenario load() const { return load_scenario(scenario, overrides); }
  /// The words of `stepsim run …` that would run it, quoted for a shell, with each option beside its value.
  [[nodiscard]] std::vector<std::string> command() const;
};

/// Simulates without storing a timeline.
Result simulate_briefly(Scenario scenario, const RunControl& control);

Figures figures_of(const Result& result);

/// Gives `run` the figures that `action` returns, or else the reason why its scenario is unsound or cannot run.
void attempt(StudyRun& run, const std::function<Figures()>& action);

/// Calls `work` for 0 … count - 1 on all cores. The control that it gets adds its progress to that of the whole, and
/// ends its simulation once `control` has thrown.
void for_each_run(int count, const std::function<void(int, const RunControl&)>& work, const RunControl& control,
                  const char* stage = "simulating");

}  // namespace stepsim

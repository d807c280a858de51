#pragma once

#include <string>
#include <vector>

#include "sim/commands/options.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {

struct CompareOptions {
  /// Each a scenario, `scenario:variant` or a stored result. A scenario by itself stands for its variants too.
  std::vector<std::string> inputs;
  Overrides overrides;                    ///< For all of them.
  std::vector<std::string> alternatives;  ///< Settings, each of which makes one more run of each scenario.
  bool plans = false;                     ///< Each scenario runs in its own best layout.
  std::string output;

  [[nodiscard]] std::string file() const;
};

/// `stepsim compare`. Stores the study in `options.file()`.
/// Throws if an input cannot be read, or if nothing runs. Any other run that fails is a row with its reason.
Study run_compare(const CompareOptions& options, const RunControl& control = {});

}  // namespace stepsim

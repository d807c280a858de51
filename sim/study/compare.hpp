#pragma once

#include <string>
#include <vector>

#include "sim/study/runs.hpp"

namespace stepsim {

struct Comparison {
  /// Each a scenario, `scenario:variant` or a stored result. A scenario by itself stands for its variants too.
  std::vector<std::string> inputs;
  Overrides overrides;                    ///< For all of them.
  std::vector<std::string> alternatives;  ///< Settings, each of which makes one more run of each scenario.
  bool plans = false;                     ///< Each scenario runs in its own best layout.
};

/// An input without its `:variant`.
std::string file_or_name_in(const std::string& input);

/// Throws if an input cannot be read, or if nothing runs. Any other run that fails is a row with its reason.
Study compare(const Comparison& comparison, const RunControl& control = {});

}  // namespace stepsim

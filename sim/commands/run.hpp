#pragma once

#include <string>

#include "sim/commands/options.hpp"
#include "sim/result/simulate.hpp"

namespace stepsim {

struct RunOptions {
  Subject subject;
  Output output;
};

struct RunWithFile {
  Result result;
  std::string file;  ///< Empty if it was not stored.
};

/// `stepsim run`. The default file is named after the scenario and its variant.
RunWithFile run_subject(const RunOptions& options, const RunControl& control = {});

}  // namespace stepsim

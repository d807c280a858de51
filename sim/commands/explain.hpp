#pragma once

#include <string>

#include "sim/commands/options.hpp"
#include "sim/study/explain/explain.hpp"

namespace stepsim {

struct ExplainOptions {
  Subject subject;
  std::string job;
  Output output;

  [[nodiscard]] std::string file() const {
    return study_file(output, "explain", {subject.scenario}, subject.overrides.inputs);
  }
};

/// `stepsim explain`. Stores the study in `options.file()`.
Explanation run_explain(const ExplainOptions& options, const RunControl& control = {});

}  // namespace stepsim

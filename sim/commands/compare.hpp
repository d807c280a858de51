#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/commands/options.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {

/// What a comparison needs of a run that has been made.
struct StoredRun {
  Summary summary;
  std::string scenario_text;
};

struct CompareInput {
  /// A scenario, `scenario:variant` or a result's file, unless one of the other two holds it already.
  std::string name;
  std::optional<Tree> tree;
  std::optional<StoredRun> stored;
};

struct CompareOptions {
  std::vector<CompareInput> inputs;       ///< A scenario by itself stands for its variants too.
  Overrides overrides;                    ///< For all of them.
  std::vector<std::string> alternatives;  ///< Settings, each of which makes one more run of each scenario.
  bool plans = false;                     ///< Each scenario runs in its own best layout.
  Output output;

  [[nodiscard]] std::string file() const;
};

/// `stepsim compare`. Stores the study in `options.file()`.
/// Throws if an input cannot be read, or if nothing runs. Any other run that fails is a row with its reason.
Study run_compare(const CompareOptions& options, const RunControl& control = {});

}  // namespace stepsim

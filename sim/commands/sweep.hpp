#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/commands/options.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {

/// The outcome of a point that runs elsewhere: a status, a space, and then either the summary that `run --json` prints
/// or the reason why there is none.
std::string run_point(const Subject& point, const RunControl& control = {});

using OnOutcome = std::function<void(int point, std::string_view outcome)>;
/// Runs points elsewhere, each given by its settings, and passes on their outcomes as they come.
using Cluster = std::function<void(const std::vector<std::vector<std::string>>& points, const OnOutcome&)>;

struct SweepOptions {
  Subject subject;
  /// Each like `key=a,b,c`. Commas inside brackets, braces or quotes belong to a value.
  std::vector<std::string> varied;
  Cluster cluster;  ///< If it is empty, the points run here.
  Output output;

  [[nodiscard]] std::string file() const {
    return study_file(output, "sweep", {subject.scenario}, subject.overrides.inputs);
  }
};

/// Every combination of the values, with the last key changing fastest, and nothing run yet. A point on other
/// hardware gets the further settings that keep it like the scenario.
/// Throws if no point at all can be read, since the fault then lies in the file or in a key, and not in a value.
Study lay_out_grid(const SweepOptions& options, const RunControl& control = {});

/// `stepsim sweep`. Stores the study in `options.file()`, and until then the finished points in a journal beside it.
Study run_sweep(const SweepOptions& options, const RunControl& control = {});

}  // namespace stepsim

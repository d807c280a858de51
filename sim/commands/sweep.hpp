#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/commands/options.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {

struct SweepOptions {
  Subject subject;
  std::vector<std::string>
      varied;  ///< Each like `key=a,b,c`. Commas inside brackets, braces or quotes belong to a value.
  /// For points that ran elsewhere. This file has a line for each, in order: a status, a space, and then either the
  /// summary that `run --json` prints or the reason.
  std::string summaries;
  std::string output;

  [[nodiscard]] std::string file() const {
    return study_file(output, "sweep", {subject.scenario, summaries}, subject.overrides.inputs);
  }
};

/// Every combination of the values, with the last key changing fastest, and nothing run yet. A point on other
/// hardware gets the further settings that keep it like the scenario.
/// Throws if no point at all can be read, since the fault then lies in the file or in a key, and not in a value.
Study lay_out_grid(const SweepOptions& options, const RunControl& control = {});

/// From a file as `SweepOptions::summaries` describes it.
void fill_grid(Study& grid, const std::filesystem::path& summaries);

/// `stepsim sweep`. Stores the study in `options.file()`, and until then the finished points in a journal beside it.
Study run_sweep(const SweepOptions& options, const RunControl& control = {});

}  // namespace stepsim

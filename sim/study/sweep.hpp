#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/output/journal.hpp"
#include "sim/study/runs.hpp"

namespace stepsim {

struct VariedKey {
  std::string name;
  std::vector<std::string> values;
};

/// Reads `key=a,b,c`. Commas inside brackets, braces or quotes belong to a value.
VariedKey read_varied_key(std::string_view text);

/// Every combination of the values, with the last key changing fastest, and nothing run yet. A point on other
/// hardware gets the further settings that keep it like the scenario.
/// Throws if no point at all can be read, since the fault then lies in the file or in a key, and not in a value.
Study lay_out_grid(const Subject& subject, const std::vector<VariedKey>& keys, const RunControl& control = {});

/// Runs the points that the journal lacks, and adds them to it. Returns how many it had.
int run_grid(const Subject& subject, Study& grid, Journal& journal, const RunControl& control = {});

/// For points that ran elsewhere. The file has a line for each, in order: a status, a space, and then either the
/// summary that `run --json` prints or the reason.
void fill_grid(Study& grid, const std::filesystem::path& summaries);

}  // namespace stepsim

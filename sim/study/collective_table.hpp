#pragma once

#include <optional>
#include <string>

#include "sim/result/table.hpp"
#include "sim/scenario/scenario.hpp"

namespace stepsim {

struct CollectiveSweep {
  Collective op = Collective::all_reduce;
  std::string algorithm = "auto";
  Bytes smallest{1024};
  Bytes largest{0x1p33};
  double factor = 4;
  std::optional<int> ranks;
  std::optional<int> ranks_per_node;
  int seed = 0;
};

/// The table of nccl-tests: for each size, the time on the idle system, and the algorithm and bus bandwidths.
Table collective_table(const SystemSpec& spec, const CollectiveSweep& sweep);

}  // namespace stepsim

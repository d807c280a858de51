#pragma once

#include <vector>

#include "sim/import/trace/chakra_nodes.hpp"
#include "sim/scenario/trace.hpp"

namespace stepsim {

struct ChakraRank {
  Position position;
  std::vector<ChakraNode> nodes;
};

/// Takes all the ranks, in order.
Trace join_chakra_ranks(const std::vector<ChakraRank>& ranks);

}  // namespace stepsim

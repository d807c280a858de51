#pragma once

#include <optional>
#include <string_view>

#include "sim/scenario/op_spec.hpp"

namespace stepsim {

/// Whether a kernel of this name moves data between GPUs, or waits for another GPU.
bool is_communication_kernel(std::string_view name);

/// What the name of a kernel tells of a call that the profiler has no notes on.
struct NamedCollective {
  Collective op = Collective::all_reduce;
  int ranks = 0;            ///< Zero if the name does not count them.
  bool is_in_node = false;  ///< It reads and writes its peers' memory, so they share a node.
};

/// Nothing for a kernel that only signals or waits, or whose name does not say which links it uses.
std::optional<NamedCollective> collective_of_kernel(std::string_view name);

}  // namespace stepsim

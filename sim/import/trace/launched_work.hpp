#pragma once

#include <optional>
#include <vector>

#include "sim/import/trace/launches.hpp"

// What a launch did, from its own notes and from the operators that enclose its call.

namespace stepsim {

/// Adds the shape and the operands' type to a kernel of which only the name was known, as far as the trace has them.
void add_shape(TracedKernel& kernel, const Launch& launch, const Launches& launches);

struct LaunchedCollective {
  Collective op = Collective::all_reduce;
  Bytes bytes;
  std::vector<int> group;  ///< Empty for all ranks.
  bool receives = false;
  Seconds time;  ///< Of a stand-in.
};

/// By its notes, or else a stand-in. Nothing if the trace does not say enough.
std::optional<LaunchedCollective> collective_of(const Launch& launch, const Launches& launches);

/// One for each call of a GEMM or of attention that has a shape and had the device to itself.
std::vector<TracedTiming> timings_of(const Launches& launches);

}  // namespace stepsim

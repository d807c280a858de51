#pragma once

#include <vector>

#include "sim/system/topology.hpp"

namespace stepsim {

/// For each ordered pair of members, how many rings the link from the first to the second can carry.
using LaneTable = std::vector<std::vector<int>>;

/// The largest table that `pack_cycles` is worth trying on.
inline constexpr int most_packed_members = 16;

/// As many cycles through all the members as fit in the lanes together, or the most that a bounded search finds.
/// First-fit is not enough: it finds four on a DGX-1, where six fit.
std::vector<Cycle> pack_cycles(LaneTable lanes);

}  // namespace stepsim

#pragma once

#include <vector>

#include "sim/system/topology.hpp"

namespace stepsim {

/// One cycle through all the nodes for each dimension of a torus, such that together they use every link once.
/// Empty if an extent is 2, or if a bounded search finds none.
std::vector<Cycle> split_torus_into_cycles(std::vector<int> shape);

}  // namespace stepsim

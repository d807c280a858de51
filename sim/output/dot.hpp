#pragma once

#include <string>

#include "sim/system/system.hpp"

namespace stepsim {

/// A drawing for Graphviz: of the network if there are several nodes, or with `inside` of one node's parts.
std::string to_dot(const System& system, bool inside);

}  // namespace stepsim

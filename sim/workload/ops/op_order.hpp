#pragma once

#include <functional>
#include <vector>

#include "sim/scenario/op_spec.hpp"

namespace stepsim {

/// The entries as they are listed, except that each comes after all that it waits for.
/// Throws, naming the entries, if they wait for each other in a circle.
std::vector<int> in_waiting_order(const std::vector<OpSpec>& ops, const std::vector<int>& entries,
                                  const std::function<std::vector<int>(int entry)>& waits_of);

}  // namespace stepsim

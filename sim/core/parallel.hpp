#pragma once

#include <functional>

#include "sim/core/control.hpp"

namespace stepsim {

/// Calls `work` for 0 … count - 1, in that order, on the threads of `control`. The calling thread reports progress as
/// `stage`. After an exception no more work begins, and that of the lowest index is thrown, so that it is the same with
/// any number of threads.
void for_each_in_parallel(int count, const std::function<void(int)>& work, const RunControl& control = {},
                          const char* stage = "simulating");

}  // namespace stepsim

#pragma once

#include <functional>

#include "sim/core/control.hpp"

namespace stepsim {

/// As many as the process may use, or the number in the environment variable STEPSIM_THREADS.
int thread_count();

/// Calls `work` for 0 … count - 1, on all cores and in that order. The calling thread reports progress as `stage`.
/// After an exception no more work begins, and that of the lowest index is thrown, so that it is the same with any
/// number of threads.
void for_each_in_parallel(int count, const std::function<void(int)>& work, const RunControl& control = {},
                          const char* stage = "simulating");

}  // namespace stepsim

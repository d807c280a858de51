#pragma once

#include <optional>
#include <string>

namespace stepsim {

/// Empty if it is not set.
std::string environment_variable(const char* name);

/// The number in STEPSIM_THREADS, for `RunControl::threads`.
std::optional<int> stated_threads();

}  // namespace stepsim

#pragma once

#include <string>
#include <string_view>

#include "sim/import/shell/values.hpp"

namespace stepsim {

/// The value of what stands between `((` and `))` once it is expanded, with bash's operators and its assignments. If it
/// cannot be worked out, it is in doubt, and so is every variable that it assigns.
std::string evaluate_arithmetic(std::string_view text, ShellVariables& variables, int line);

}  // namespace stepsim

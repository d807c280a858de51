#pragma once

#include <vector>

#include "sim/import/shell_words.hpp"

namespace stepsim {

struct ShellScript {
  std::vector<ShellCommand> commands;  ///< Those that would run, expanded.
  ShellVariables variables;            ///< As they are at the end. An array is its items with spaces between.
};

/// Follows a launch script as if it were started with no arguments in this `environment`: its assignments, functions,
/// `if` and `case`. Nothing is ever run. A loop is read once.
ShellScript read_shell_script(const ImportFile& file, ShellVariables environment, Warnings& warnings);

}  // namespace stepsim

#pragma once

#include <vector>

#include "sim/io/import/shell_words.hpp"

namespace stepsim {

struct ShellScript {
  std::vector<ShellCommand> commands;  ///< Those that would run, expanded.
  ShellVariables variables;            ///< As they are at the end. An array is its items with spaces between.
};

/// Follows a launch script as if it were started with no arguments and an empty environment: its assignments, `if`
/// and `case`. Nothing is ever run. A loop or a function is read once, where it stands.
ShellScript read_shell_script(const ImportFile& file, Warnings& warnings);

}  // namespace stepsim

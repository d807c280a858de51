#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/import/import_file.hpp"

namespace stepsim {

using ShellVariables = std::map<std::string, std::string, std::less<>>;

/// One simple command as it is written, with its quotes.
struct ShellCommand {
  int line = 0;
  std::vector<std::string> words;
};

/// Splits at newlines, `;`, `&` and `|`, and leaves out comments. The `;;` of a `case` is a command of its own, and
/// `&&` and `||` begin the next command. An array's assignment is one word.
std::vector<ShellCommand> split_shell_commands(const ImportFile& file);

/// A word without its quotes, and with variables and arithmetic worked out. Whatever the script does not settle, such
/// as `$1` or the output of a command, stays as it is written, with its `$`.
std::string expand_shell_word(std::string_view word, const ShellVariables& variables);

}  // namespace stepsim

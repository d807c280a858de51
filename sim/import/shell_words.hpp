#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/import/import_file.hpp"

namespace stepsim {

using ShellVariables = std::map<std::string, std::string, std::less<>>;

/// One simple command as it is written, with its quotes.
struct ShellCommand {
  int line = 0;
  std::vector<std::string> words;
  std::string function;  ///< The one whose body begins here, with the word `{`.
};

/// Splits at newlines, `;`, `&` and `|`, and leaves out comments. The `;;` of a `case` is a command of its own, and
/// `&&` and `||` begin the next command. An array's assignment is one word.
std::vector<ShellCommand> split_shell_commands(const ImportFile& file);

/// A word without its quotes, and with variables and arithmetic worked out. Whatever the script does not settle, such
/// as `$1` or the output of a command, stays as it is written, with its `$`.
std::string expand_shell_word(std::string_view word, const ShellVariables& variables);

/// Whether an expanded word holds the output of a command, or arithmetic that could not be worked out.
bool is_unknowable(std::string_view expanded);
/// Whether it stands for a variable or an argument that is not set, and so is empty.
bool is_unset(std::string_view expanded);

}  // namespace stepsim

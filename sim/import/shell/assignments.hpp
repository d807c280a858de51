#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/import/shell/expansion.hpp"

// The commands that do nothing but change variables. They take their words as they are written.

namespace stepsim {

/// What some variables were before a function or a command made them its own.
using ShadowedVariables = std::map<std::string, std::optional<ShellVariable>>;
void shadow(const std::string& name, const ShellVariables& variables, ShadowedVariables& shadowed);
void restore(const ShadowedVariables& shadowed, ShellVariables& variables);

/// The variable that `NAME=...`, `NAME+=...` or `NAME[key]=...` sets. Empty for any other word.
std::string assigned_name(std::string_view word);
void assign(std::string_view word, ShellExpander& expander);

/// `declare`, `typeset`, `local`, `export` or `readonly`. `locals` is null outside a function.
void declare(std::span<const std::string> words, ShellExpander& expander, ShadowedVariables* locals);

/// `unset`, `shift`, `set`, and those that read from outside, such as `read`. Returns whether it is one of them.
bool change_variables(std::span<const std::string> words, ShellExpander& expander);

}  // namespace stepsim

#pragma once

#include <optional>
#include <span>
#include <string>

#include "sim/import/shell/expansion.hpp"

namespace stepsim {

/// Whether a command succeeds. Nothing if only a run could tell.
using ShellStatus = std::optional<bool>;

/// Of `a && b`, or of `a || b`.
ShellStatus both_succeed(ShellStatus a, ShellStatus b);
ShellStatus either_succeeds(ShellStatus a, ShellStatus b);
ShellStatus negated(ShellStatus status);

/// Of `[ ... ]`, `[[ ... ]]` or `test ...`, from its words as they are written.
ShellStatus status_of_test(std::span<const std::string> words, ShellExpander& expander);
/// Of `((...))` or `let`, from the value.
ShellStatus status_of_number(const std::string& value);
ShellStatus status_of_match(const std::string& text, const std::string& pattern);

}  // namespace stepsim

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.hpp"

namespace stepsim {

struct ShellNode {
  enum class Kind : std::uint8_t {
    command,   ///< `words` are as they are written.
    sequence,  ///< A part after `&&` or `||` has that as its `joint`.
    negation,
    subshell,    ///< Also a pipeline, or a command in the background. What each part sets is lost.
    branches,    ///< Of an `if`: conditions and bodies in turn, and perhaps a last body.
    cases,       ///< `words` is the subject. Each part is a sequence whose `words` are its patterns.
    list_loop,   ///< `words` are the variable and its values.
    while_loop,  ///< A condition, a body and a step.
    function,    ///< `words` is its name.
  };

  Kind kind = Kind::sequence;
  int line = 0;
  std::vector<std::string> words;
  std::vector<ShellNode> parts;
  std::string joint;  ///< For an arm of a `case`, `;&` if the one before falls through to it.
};

/// The text begins at `start`.
ShellNode parse_shell(std::string_view text, const Position& start);

}  // namespace stepsim

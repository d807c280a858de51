#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.hpp"

namespace stepsim {

struct ShellToken {
  std::string text;  ///< As it is written, with its quotes.
  int line = 0;
  bool is_operator = false;  ///< A newline, or one of `; ;; ;& & && | || ( )`.
};

/// Leaves out comments and here-documents. An array's assignment is one word, and so is `((...))`. The text begins at
/// `start`.
std::vector<ShellToken> shell_tokens(std::string_view text, const Position& start);

/// Just past the quote or bracket that closes the one at `open`; `npos` if none does.
std::size_t end_of_group(std::string_view text, std::size_t open, int depth = 0);

/// Of the letters, digits and underscores with which the text begins.
std::size_t name_length(std::string_view text);
bool is_blank(char letter);

}  // namespace stepsim

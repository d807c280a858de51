#pragma once

#include <string>
#include <vector>

#include "sim/cli/terminal.hpp"

namespace stepsim {

struct TextColumn {
  std::string heading;
  std::vector<std::string> cells;
  bool is_words = false;  ///< Set to the left, where numbers are set to the right.
};

/// A table for a person, within the line's width.
struct TextTable {
  std::vector<TextColumn> keys;     ///< What tells the rows apart.
  std::vector<TextColumn> columns;  ///< One without any text is left out.
  std::vector<std::string> notes;   ///< By row, if any: what stands in place of its columns.
};

/// Columns that do not fit go into a further table below. Keys that are too long get a line of their own.
std::string laid_out(const TextTable& table, const Style& style);

/// A command line that can be pasted, continued with backslashes between `words` where it is too long.
std::string as_command(const std::vector<std::string>& words, int indent);

}  // namespace stepsim

#include "sim/cli/text_table.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include "sim/core/demand.hpp"
#include "sim/core/names.hpp"

namespace stepsim {
namespace {

constexpr int gap = 2;
constexpr int widest_keys = 36;
constexpr int heading_row = none;

struct SizedColumn {
  const TextColumn* text;
  int width;

  [[nodiscard]] std::string cell(int row) const {
    std::string content = printable(row == heading_row ? text->heading : text->cells[row]);
    std::ranges::replace(content, '\n', ' ');
    return fmt::format(fmt::runtime(text->is_words ? "{:{}}{:<{}}" : "{:{}}{:>{}}"), "", gap, content, width);
  }
};

std::vector<SizedColumn> sized(const std::vector<TextColumn>& columns, int widest) {
  std::vector<SizedColumn> result;
  for (const TextColumn& column : columns) {
    if (std::ranges::all_of(column.cells, &std::string::empty)) continue;
    int width = 0;
    const auto make_room = [&](const std::string& text) {
      if (width_of(text) <= widest) width = std::max(width, width_of(text));
    };
    make_room(column.heading);
    std::ranges::for_each(column.cells, make_room);
    result.push_back({&column, width});
  }
  return result;
}

int total_width(std::span<const SizedColumn> columns) {
  int width = 0;
  for (const SizedColumn& column : columns) width += gap + column.width;
  return width;
}

std::string cells_of(std::span<const SizedColumn> columns, int row) {
  std::string line;
  for (const SizedColumn& column : columns) line += column.cell(row);
  return line;
}

std::string without_trailing_spaces(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

class TableWriter {
 public:
  TableWriter(const TextTable& table, const Style& style)
      : table_(table), style_(style), keys_(sized(table.keys, widest_keys - gap)) {
    key_width_ = total_width(keys_) > widest_keys + 10 ? gap : total_width(keys_);
  }

  std::string write() {
    const std::vector<SizedColumn> columns = sized(table_.columns, line_width);
    std::span<const SizedColumn> left = columns;
    std::string text;
    do {
      std::size_t taken = std::min<std::size_t>(1, left.size());
      while (taken < left.size() && key_width_ + total_width(left.first(taken + 1)) <= line_width) ++taken;
      const bool is_first = text.empty();
      text += (is_first ? "" : "\n") + block(left.first(taken), is_first);
      left = left.subspan(taken);
    } while (!left.empty());
    return text;
  }

 private:
  /// Ends at the first column of figures.
  [[nodiscard]] std::string start_of(int row) const {
    const std::string keys = without_trailing_spaces(cells_of(keys_, row));
    if (width_of(keys) <= key_width_) return fmt::format("{:{}}", keys, key_width_);
    return (width_of(keys) <= line_width ? keys + '\n' : labelled("", keys, gap)) + std::string(key_width_, ' ');
  }

  [[nodiscard]] std::string block(std::span<const SizedColumn> columns, bool with_notes) const {
    const auto line_of = [&](int row) { return without_trailing_spaces(start_of(row) + cells_of(columns, row)); };
    std::string text = style_.faint(line_of(heading_row)) + '\n';
    for (int row = 0; row < count_of(table_.keys.front().cells); ++row) {
      if (table_.notes.empty() || table_.notes[row].empty()) {
        text += line_of(row) + '\n';
      } else if (with_notes) {
        text += start_of(row) + labelled("", table_.notes[row], key_width_ + gap).substr(key_width_);
      }
    }
    return text;
  }

  const TextTable& table_;
  const Style& style_;
  std::vector<SizedColumn> keys_;
  int key_width_ = 0;
};

}  // namespace

std::string laid_out(const TextTable& table, const Style& style) {
  return TableWriter(table, style).write();
}

std::string as_command(const std::vector<std::string>& words, int indent) {
  constexpr std::string_view continuation = " \\";
  std::string text;
  std::string line;
  for (const std::string& word : words) {
    if (line.empty()) {
      line = std::string(indent, ' ') + word;
    } else if (width_of(line) + 1 + width_of(word) + count_of(continuation) <= line_width) {
      line += ' ' + word;
    } else {
      text += fmt::format("{}{}\n", line, continuation);
      line = std::string(indent + gap, ' ') + word;
    }
  }
  return printable(text + line) + '\n';
}

}  // namespace stepsim

#include "sim/import/measurements/row.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "sim/core/demand.hpp"

namespace stepsim {
namespace {

void place(Tree& tree, const Position& position) {
  tree.position = position;
  for (Tree& item : tree.items) place(item, position);
  for (Tree::Entry& entry : tree.entries) {
    entry.position = position;
    place(entry.value, position);
  }
}

}  // namespace

std::string Row::text(std::string_view column) const {
  const int number = file_->column(column);
  return number == none ? "" : file_->text(index_, number);
}

std::string Row::word(std::string_view column) const {
  const std::string written = text(column);
  return written.find_first_of("./") == std::string::npos ? lower_case(written) : written;
}

Position Row::at(std::string_view column) const {
  return file_->position(index_, column.empty() ? 0 : std::max(0, file_->column(column)));
}

Tree Row::cell(std::string_view column) const {
  if (!has(column)) throw InputError(at(column), fmt::format("this row needs a value for '{}'", column));
  const std::string number = file_->numeric_text(index_, file_->column(column));
  return Tree::scalar(parse_number(number) ? number : word(column), at(column));
}

Reference Row::name(std::string_view column) const {
  return {cell(column).text, at(column)};
}

bool Row::is_set(std::string_view column) const {
  const std::string value = word(column);
  return value == "1" || (value != "0" && get_or(column, false));
}

bool Row::has_flag(std::string_view flag) const {
  const std::string flags = word("flags");
  return is_among(flag, split(flags, ';'));
}

Tree Row::yaml(const std::string& text, std::string_view column) const {
  Tree tree = parse_yaml(text, {});
  place(tree, at(column));
  return tree;
}

std::vector<std::vector<int>> rows_by(const CsvFile& file, const std::vector<std::string_view>& columns) {
  std::map<std::vector<std::string>, int> numbers;
  std::vector<std::vector<int>> groups;
  for (int index = 0; index < file.rows(); ++index) {
    std::vector<std::string> key;
    key.reserve(columns.size());
    for (const std::string_view column : columns) key.push_back(Row(file, index).word(column));
    const auto [entry, is_new] = numbers.try_emplace(std::move(key), count_of(groups));
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(index);
  }
  return groups;
}

}  // namespace stepsim

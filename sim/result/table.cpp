#include "sim/result/table.hpp"

#include "sim/core/error.hpp"
#include "sim/core/names.hpp"

namespace stepsim {

std::string_view Column::units() const {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> endings{{{"bytes_per_s", "B/s"},
                                                                                  {"flops_per_s", "FLOP/s"},
                                                                                  {"_per_s", "1/s"},
                                                                                  {"_j", "J"},
                                                                                  {"_s", "s"},
                                                                                  {"flops_per_byte", "FLOP/B"},
                                                                                  {"bytes", "B"},
                                                                                  {"flops", "FLOP"}}};
  for (const auto& [ending, units] : endings) {
    if (name.ends_with(ending)) return units;
  }
  return {};
}

Table::Table(std::string name, std::initializer_list<std::string_view> columns)
    : name_(std::move(name)), numbers_(columns.size()) {
  for (const std::string_view column : columns) columns_.push_back({std::string(column)});
}

const Column& Table::column(std::string_view name) const {
  const Column* found = find_named(columns_, name);
  if (found == nullptr) throw InputError({}, "table '" + name_ + "' has no column '" + std::string(name) + "'");
  return *found;
}

Label Table::label(std::string_view column, std::string_view text) {
  return label_in(static_cast<int>(&this->column(column) - columns_.data()), text);
}

Label Table::new_label(std::string_view column, std::string text) {
  std::vector<std::string>& labels = columns_[&this->column(column) - columns_.data()].labels;
  labels.push_back(std::move(text));
  return {count_of(labels) - 1};
}

Label Table::label_in(int column, std::string_view text) {
  std::vector<std::string>& labels = columns_[column].labels;
  const auto [entry, is_new] = numbers_[column].try_emplace(std::string(text), count_of(labels));
  if (is_new) labels.emplace_back(text);
  return {entry->second};
}

}  // namespace stepsim

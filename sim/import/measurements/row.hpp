#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/config/keys/values.hpp"
#include "sim/files/csv.hpp"

namespace stepsim {

/// One row of a table of measurements, read by the names of its columns. Errors point at the cell.
class Row {
 public:
  Row(const CsvFile& file, int index) : file_(&file), index_(index) {}

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const InputFiles& inputs() const { return file_->inputs(); }
  /// Whether the table has the column, and the cell is not empty.
  [[nodiscard]] bool has(std::string_view column) const { return !text(column).empty(); }
  [[nodiscard]] std::string text(std::string_view column) const;
  /// In lower case, unless it is a path.
  [[nodiscard]] std::string word(std::string_view column) const;
  [[nodiscard]] Position at(std::string_view column = {}) const;

  // These throw if the cell is empty.
  [[nodiscard]] Tree cell(std::string_view column) const;
  [[nodiscard]] Reference name(std::string_view column) const;
  template <class Value>
  [[nodiscard]] Value get(std::string_view column, const Rule& rule = {}) const {
    Value value{};
    read_value(cell(column), value, rule);
    return value;
  }

  template <class Value>
  [[nodiscard]] Value get_or(std::string_view column, const Value& fallback, const Rule& rule = {}) const {
    return has(column) ? get<Value>(column, rule) : fallback;
  }
  /// `true` or 1; `false`, 0 or empty.
  [[nodiscard]] bool is_set(std::string_view column) const;
  /// Whether the column `flags` lists it.
  [[nodiscard]] bool has_flag(std::string_view flag) const;

  /// YAML of our own that errors should blame on this cell.
  [[nodiscard]] Tree yaml(const std::string& text, std::string_view column = {}) const;

 private:
  const CsvFile* file_;
  int index_;
};

/// The rows that agree in these columns, in the order of their first appearance.
std::vector<std::vector<int>> rows_by(const CsvFile& file, const std::vector<std::string_view>& columns);

}  // namespace stepsim

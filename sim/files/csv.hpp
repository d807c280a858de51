#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "sim/core/error.hpp"
#include "sim/files/inputs.hpp"

namespace stepsim {

/// A table as spreadsheets save it: with commas, semicolons or tabs, and perhaps a title or empty rows.
class CsvFile {
 public:
  /// The header is the first row that has all the `required` columns, in any letter case.
  CsvFile(const std::filesystem::path& path, const Position& blame, const std::vector<std::string>& required,
          const InputFiles& inputs = {});

  /// For a table that may be of several kinds: the first of these lists of columns that a row has.
  CsvFile(const std::filesystem::path& path, const std::vector<std::vector<std::string>>& alternatives,
          const Position& blame, const InputFiles& inputs = {});

  /// For reading the files that its cells name.
  [[nodiscard]] const InputFiles& inputs() const { return inputs_; }
  [[nodiscard]] int alternative() const { return alternative_; }
  [[nodiscard]] int rows() const { return static_cast<int>(rows_.size()); }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_.cells; }
  [[nodiscard]] Position header_position() const { return {source_, header_.line, 1}; }
  /// `none` if there is no such column.
  [[nodiscard]] int column(std::string_view name) const;

  [[nodiscard]] const std::string& text(int row, int column) const { return rows_[row].cells[column]; }
  /// The cell with a decimal point, even if the file has decimal commas.
  [[nodiscard]] std::string numeric_text(int row, int column) const;
  [[nodiscard]] Position position(int row, int column) const { return {source_, rows_[row].line, column + 1}; }

 private:
  struct Row {
    int line = 0;
    std::vector<std::string> cells;
  };

  [[nodiscard]] std::vector<Row> split_rows(std::string_view text) const;
  void take_body(std::span<Row> rows);

  std::shared_ptr<const Source> source_;
  InputFiles inputs_;
  char separator_ = ',';
  int alternative_ = 0;
  Row header_;
  std::vector<Row> rows_;
};

}  // namespace stepsim

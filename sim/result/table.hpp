#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/core/quantity.hpp"

namespace stepsim {

/// One column of a table. It takes the type of the first value that it is given. Text is stored as numbers that
/// index `labels`, since few names fill many rows.
struct Column {
  enum class Type : std::uint8_t { real, integer, text };

  std::string name;
  Type type = Type::real;
  std::vector<double> reals;
  std::vector<int> integers;
  std::vector<std::string> labels;

  [[nodiscard]] std::size_t size() const { return type == Type::real ? reals.size() : integers.size(); }
  [[nodiscard]] const std::string& text(std::size_t row) const { return labels.at(integers.at(row)); }
  /// As the name's ending says: "s" for `start_s`. Empty for counts, fractions and text.
  [[nodiscard]] std::string_view units() const;
};

/// Text that a table has already been told of.
struct Label {
  int number;
};

class Table {
 public:
  Table(std::string name, std::initializer_list<std::string_view> columns);
  Table(std::string name, std::vector<Column> columns)
      : name_(std::move(name)), columns_(std::move(columns)), numbers_(columns_.size()) {}

  template <class... Values>
  void add_row(const Values&... values) {
    int column = 0;
    (add(column++, values), ...);
  }

  /// Looks text up once for many rows.
  Label label(std::string_view column, std::string_view text);

  /// The same for text that the caller knows to be new, and will not look up again.
  Label new_label(std::string_view column, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const Column& column(std::string_view name) const;
  [[nodiscard]] std::size_t rows() const { return columns_.empty() ? 0 : columns_.front().size(); }

 private:
  void add(int column, double value) { columns_[column].reals.push_back(value); }
  template <Dimension Kind>
  void add(int column, Quantity<Kind> quantity) {
    add(column, quantity.value);
  }
  void add(int column, int value) { add_integer(column, value, Column::Type::integer); }
  void add(int column, Label label) { add_integer(column, label.number, Column::Type::text); }
  void add(int column, std::string_view text) { add(column, label_in(column, text)); }
  void add_integer(int column, int value, Column::Type type) {
    columns_[column].type = type;
    columns_[column].integers.push_back(value);
  }
  Label label_in(int column, std::string_view text);

  std::string name_;
  std::vector<Column> columns_;
  std::vector<std::unordered_map<std::string, int>> numbers_;
};

}  // namespace stepsim

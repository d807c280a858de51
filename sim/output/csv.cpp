#include "sim/output/csv.hpp"

#include <iterator>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

std::string quoted_cell(std::string text) {
  const bool may_be_formula =
      !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos;
  if (may_be_formula && !parse_number(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",\"\n\r") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace

void write_csv(const Table& table, std::ostream& out) {
  fmt::memory_buffer line;
  const auto end_line = [&] {
    line[line.size() - 1] = '\n';
    out.write(line.data(), static_cast<std::streamsize>(line.size()));
    line.clear();
  };
  for (const Column& column : table.columns())
    fmt::format_to(std::back_inserter(line), "{},", quoted_cell(column.name));
  if (line.size() > 0) end_line();
  for (std::size_t row = 0; row < table.rows() && out; ++row) {
    for (const Column& column : table.columns()) {
      if (column.type == Column::Type::real) fmt::format_to(std::back_inserter(line), "{},", column.reals[row]);
      if (column.type == Column::Type::integer) fmt::format_to(std::back_inserter(line), "{},", column.integers[row]);
      if (column.type == Column::Type::text)
        fmt::format_to(std::back_inserter(line), "{},", quoted_cell(column.text(row)));
    }
    end_line();
  }
}

}  // namespace stepsim

#include "sim/files/csv.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <iterator>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "sim/core/demand.hpp"
#include "sim/core/names.hpp"
#include "sim/files/files.hpp"

namespace stepsim {
namespace {

constexpr std::size_t largest_table = 1 << 28;
constexpr int most_columns = 16'384;
constexpr double most_cells = 50e6;
constexpr int most_title_rows = 1000;

/// People write `time_us` as "time us" too.
bool names_column(std::string_view cell, std::string_view name) {
  return std::ranges::equal(
      cell, name, [](char written, char letter) { return written == letter || (written == ' ' && letter == '_'); });
}

/// What a point or a comma in a cell stands for.
enum class Mark : std::uint8_t { nothing, decimals, perhaps_thousands };

Mark meaning_of(char mark, std::string_view cell) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t at = cell.find_first_not_of(digits);
  if (at == 0 || at >= cell.size() || cell[at] != mark) return Mark::nothing;
  const std::string_view rest = cell.substr(at + 1);
  const std::size_t places = std::min(rest.find_first_not_of(digits), rest.size());
  if (places == 0 || rest.find_first_of(".,") != std::string_view::npos) return Mark::nothing;
  return places == 3 && at <= 3 && cell.front() != '0' ? Mark::perhaps_thousands : Mark::decimals;
}

/// Semicolons come from countries where 4.096 is 4096, so that is a fraction only if other cells show such points.
void check_points(const CsvFile& file) {
  std::optional<std::pair<int, int>> doubtful;
  bool has_decimal_points = false;
  bool has_commas = false;
  for (int row = 0; row < file.rows(); ++row) {
    for (int column = 0; column < count_of(file.header()); ++column) {
      const Mark point = meaning_of('.', file.text(row, column));
      if (point == Mark::perhaps_thousands && !doubtful) doubtful = {row, column};
      has_decimal_points = has_decimal_points || point == Mark::decimals;
      has_commas = has_commas || meaning_of(',', file.text(row, column)) != Mark::nothing;
    }
  }
  if (!doubtful || (has_decimal_points && !has_commas)) return;
  const auto [row, column] = *doubtful;
  throw InputError(file.position(row, column),
                   fmt::format("between semicolons, the point in '{}' may mark thousands; leave it out, or write a "
                               "decimal comma",
                               file.text(row, column)));
}

/// Tells which of several lists of columns a row names, and remembers the closest miss for the message.
class HeaderSearch {
 public:
  explicit HeaderSearch(std::span<const std::vector<std::string>> alternatives)
      : alternatives_(alternatives), nearest_{alternatives.front()} {}

  /// `none` if the row is no header.
  int alternative_in(const std::vector<std::string>& cells, int line) {
    for (int alternative = 0; alternative < count_of(alternatives_); ++alternative) {
      const std::vector<std::string>& wanted = alternatives_[alternative];
      std::vector<std::string> missing = wanted;
      std::erase_if(missing, [&](const std::string& name) {
        return std::ranges::any_of(cells, [&](const std::string& cell) { return names_column(cell, name); });
      });
      if (missing.empty()) return alternative;
      const int found = count_of(wanted) - count_of(missing);
      if (found > nearest_.found) nearest_ = {wanted, missing, found, line};
    }
    return none;
  }

  [[noreturn]] void refuse(const std::shared_ptr<const Source>& source) const {
    if (nearest_.found == 0 && alternatives_.size() > 1) {
      throw InputError({source, 1, 1},
                       "no row names the columns of a table that stepsim knows; add a header from "
                       "docs/calibration.md, or leave this file out");
    }
    throw InputError({source, nearest_.line, 1},
                     fmt::format("no row names the columns {}; add {}", list_in_words(nearest_.required),
                                 nearest_.found == 0 ? "such a header" : list_in_words(nearest_.missing)));
  }

 private:
  struct Miss {
    std::vector<std::string> required;
    std::vector<std::string> missing;
    int found = 0;
    int line = 1;
  };

  std::span<const std::vector<std::string>> alternatives_;
  Miss nearest_;
};

/// A first column may number the rows, as #1 and #2 under the heading #.
bool is_comment(const std::vector<std::string>& cells) {
  const std::string& first = cells.front();
  const bool is_number = cells.size() > 1 && first.find_first_not_of("0123456789", 1) == std::string::npos;
  return first.starts_with('#') && !is_number;
}

/// Appends a quoted cell that begins at `at`, and returns where its closing quote is.
std::size_t take_quoted(std::string_view text, std::size_t at, std::string& cell) {
  for (++at; at < text.size(); ++at) {
    if (text[at] == '"' && !text.substr(at).starts_with("\"\"")) return at;
    cell += text[at];
    if (text[at] == '"') ++at;
  }
  return std::string_view::npos;
}

}  // namespace

CsvFile::CsvFile(const std::filesystem::path& path, const Position& blame, const std::vector<std::string>& required,
                 const InputFiles& inputs)
    : CsvFile(path, std::vector<std::vector<std::string>>(1, required), blame, inputs) {}

CsvFile::CsvFile(const std::filesystem::path& path, const std::vector<std::vector<std::string>>& alternatives,
                 const Position& blame, const InputFiles& inputs)
    : source_(std::make_shared<const Source>(Source{path.string(), path.parent_path().string()})), inputs_(inputs) {
  const std::string text = read_text(path, blame, largest_table, inputs);
  HeaderSearch search(alternatives);
  std::exception_ptr first_fault;
  for (const char separator : {',', ';', '\t'}) {
    separator_ = separator;
    std::vector<Row> rows;
    try {
      rows = split_rows(text);
    } catch (const InputError&) {  // With the right separator, a stray quote may lie inside a cell.
      if (!first_fault) first_fault = std::current_exception();
    }
    for (int row = 0; row < std::min(count_of(rows), most_title_rows); ++row) {
      header_ = rows[row];
      for (std::string& name : header_.cells) name = lower_case(name);
      alternative_ = search.alternative_in(header_.cells, header_.line);
      if (alternative_ == none) continue;
      take_body(std::span(rows).subspan(row + 1));
      if (separator_ == ';') check_points(*this);
      return;
    }
  }
  if (first_fault) std::rethrow_exception(first_fault);
  search.refuse(source_);
}

std::vector<CsvFile::Row> CsvFile::split_rows(std::string_view text) const {
  std::vector<Row> rows;
  Row row{1, {""}};
  const auto end_row = [&] {
    int next_line = row.line + 1;
    for (std::string& cell : row.cells) {
      next_line += static_cast<int>(std::ranges::count(cell, '\n'));  // A quoted cell may span lines.
      cell = trimmed(cell);
    }
    const bool empty = std::ranges::all_of(row.cells, &std::string::empty);
    if (!empty && !is_comment(row.cells)) rows.push_back(std::move(row));
    row = {next_line, {""}};
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') {
      end_row();
    } else if (text[at] == separator_) {
      if (count_of(row.cells) == most_columns)
        throw InputError({source_, row.line, 1}, "this row is over the limit of 16,384 cells; check its line endings");
      row.cells.emplace_back();
    } else if (text[at] == '"' && trimmed(row.cells.back()).empty()) {
      at = take_quoted(text, at, row.cells.back());
      if (at == std::string_view::npos)
        throw InputError({source_, row.line, count_of(row.cells)}, "this quote is never closed");
    } else {
      row.cells.back() += text[at];
    }
  }
  end_row();
  return rows;
}

void CsvFile::take_body(std::span<Row> rows) {
  while (header_.cells.back().empty()) header_.cells.pop_back();
  if (1.0 * count_of(rows) * count_of(header()) > most_cells)
    throw InputError(header_position(), "this table is over the limit of 50 million cells; leave out rows or columns");
  rows_.assign(std::make_move_iterator(rows.begin()), std::make_move_iterator(rows.end()));
  std::erase_if(rows_, [](const Row& row) { return row.cells.front() == "#"; });
  for (Row& body : rows_) {
    while (body.cells.size() > header().size() && body.cells.back().empty()) body.cells.pop_back();
    if (body.cells.size() > header().size()) {
      throw InputError({source_, body.line, 1},
                       fmt::format("this row has {} cells, but the header has {}; write numbers without commas",
                                   body.cells.size(), header().size()));
    }
    body.cells.resize(header().size());
  }
}

int CsvFile::column(std::string_view name) const {
  const auto is_it = [&](const std::string& cell) { return names_column(cell, name); };
  const auto found = std::ranges::find_if(header(), is_it);
  if (found == header().end()) return none;
  if (std::any_of(std::next(found), header().end(), is_it))
    throw InputError(header_position(), fmt::format("two columns are called '{}'; remove or rename one", name));
  return static_cast<int>(found - header().begin());
}

std::string CsvFile::numeric_text(int row, int column) const {
  std::string cell = text(row, column);
  // Between tabs, 4,096 may be either, and is left for the reader of numbers to refuse.
  const bool has_decimal_comma = separator_ == ';' || (separator_ == '\t' && meaning_of(',', cell) == Mark::decimals);
  if (has_decimal_comma) std::ranges::replace(cell, ',', '.');
  return cell;
}

}  // namespace stepsim

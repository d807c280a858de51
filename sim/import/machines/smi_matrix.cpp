#include "sim/import/machines/smi_matrix.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"
#include "sim/files/words.hpp"
#include "sim/import/machines/found_node.hpp"

namespace stepsim {
namespace {

using Cell = SmiMatrix::Cell;
using Path = SmiMatrix::Path;

constexpr std::string_view paste_again = "paste the whole output of 'nvidia-smi topo -m'";

/// Drivers before 2017 say SOC for SYS.
constexpr auto paths = std::to_array<std::pair<std::string_view, Path>>({{"X", Path::self},
                                                                         {"PIX", Path::one_bridge},
                                                                         {"PXB", Path::bridges},
                                                                         {"PHB", Path::host_bridge},
                                                                         {"NODE", Path::numa_node},
                                                                         {"SYS", Path::system},
                                                                         {"SOC", Path::system}});

/// The matrix may have become a Markdown table.
std::string plain_line(std::string_view line) {
  std::string plain = without_decoration(line);
  std::ranges::replace(plain, '|', ' ');
  return plain;
}

bool is_gpu_label(std::string_view name) {
  return name.starts_with("GPU") && small_integer(name.substr(3));
}

std::optional<Cell> take_cell(std::string_view& word) {
  for (const auto& [name, path] : paths) {
    if (!word.starts_with(name)) continue;
    word.remove_prefix(name.size());
    return Cell{path};
  }
  if (!word.starts_with("NV") || !begins_with_digit(word.substr(2))) return std::nullopt;
  const std::size_t digits = begins_with_digit(word.substr(3)) ? 2 : 1;
  const int lanes = small_integer(word.substr(2, digits)).value_or(0);
  if (lanes == 0) return std::nullopt;
  word.remove_prefix(2 + digits);
  return Cell{Path::unknown, lanes};
}

/// A terminal drops a tab that falls at its edge, so a word may be several cells, or a cell and the list of CPUs.
bool is_cells(std::string_view word) {
  bool any = false;
  while (take_cell(word)) any = true;
  return any && (word.empty() || (begins_with_digit(word) && word.find_first_of("-,") != std::string_view::npos));
}

void extend(SmiMatrix::Row& row, Words::const_iterator word, Words::const_iterator end) {
  for (; word != end; ++word) {
    std::string_view rest = *word;
    if (row.affinity.empty() && is_cells(rest)) {
      while (const std::optional<Cell> cell = take_cell(rest)) row.cells.push_back(*cell);
    }
    if (!rest.empty()) row.affinity.emplace_back(rest);
  }
}

/// The rows as they stand. The header is not needed for them, and whatever comes before a row's name is a log's prefix.
class RowReader {
 public:
  RowReader(const ImportFile& file, Warnings& warnings) : file_(file), warnings_(warnings) {
    std::string_view text = file.text();
    for (int line = 1; !text.empty() && read(words_of(plain_line(take_line(text))), line);) ++line;
  }

  std::vector<SmiMatrix::Row> rows;
  int gpus_in_header = 0;

 private:
  /// Returns whether to go on.
  bool read(const Words& words, int line) {
    constexpr int most_strays = 3;
    const auto cell = std::ranges::find_if(words, is_cells);
    const bool has_cells = cell != words.end() && !has_word(words, "=");
    const std::string_view name = has_cells && cell != words.begin() ? *(cell - 1) : "";
    if (rows.empty() && !is_gpu_label(name)) {
      if (has_word(words, "GPU0")) gpus_in_header = static_cast<int>(std::ranges::count_if(words, is_gpu_label));
      return true;
    }
    if (!rows.empty() && name == rows.front().name) {
      warnings_.add(file_.position(line, 1), "another matrix begins here; only the first is imported");
      return false;
    }
    if (!has_cells || strays_ > most_strays) {
      strays_ += words.empty() ? 0 : 1;
      if (has_word(words, "Legend:")) strays_ += most_strays;
      return true;
    }
    if (!name.empty()) rows.push_back({std::string(name), line});  // Or else the terminal wrapped the row.
    extend(rows.back(), cell, words.end());
    if (std::max(count_of(rows), count_of(rows.back().cells)) > FoundNode::most_parts)
      throw InputError(file_.position(line, 1), "this is over the limit of {} rows", FoundNode::most_parts);
    strays_ = 0;
    return true;
  }

  const ImportFile& file_;
  Warnings& warnings_;
  int strays_ = 0;  ///< Lines since the last row.
};

void check_row(const SmiMatrix::Row& row, int index, int width, const ImportFile& file) {
  const auto fault = [&](const std::string& what) {
    return InputError(file.position(row.line, 1), "the row {} {}; {}", row.name, what, paste_again);
  };
  if (!row.affinity.empty() && row.affinity.front().find_first_of("0123456789/") == std::string::npos)
    throw fault(fmt::format("has '{}', which is no kind of connection", row.affinity.front()));
  if (count_of(row.cells) != width)
    throw fault(fmt::format("has {} where the first has {}", counted(count_of(row.cells), "cell"), width));
  for (int column = 0; column < width; ++column) {
    if ((row.cells[column].path == Path::self) != (column == index))
      throw fault("has its X out of place, so a row or a column is missing");
  }
}

/// People cut the NICs' rows or columns out of a wide matrix. Either half tells where the NICs are.
void make_square(SmiMatrix& matrix, const ImportFile& file, Warnings& warnings) {
  std::vector<SmiMatrix::Row>& rows = matrix.rows;
  const int width = count_of(rows.front().cells);
  const int height = count_of(rows);
  if (width != height) {
    warnings.add(file.position(rows.back().line, 1),
                 fmt::format("the matrix has {} but {}, so the paths among some NICs are not known",
                             counted(height, "row"), counted(width, "column")));
  }
  const int size = std::max(width, height);
  rows.resize(size, {"NIC", rows.back().line});
  for (SmiMatrix::Row& row : rows) row.cells.resize(size);
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < row; ++column) {
      Cell& below = rows[row].cells[column];
      Cell& above = rows[column].cells[row];
      if (below == Cell{}) below = above;
      if (above == Cell{}) above = below;
      if (above == below) continue;
      throw InputError(file.position(rows[row].line, 1), "the rows {} and {} disagree on what joins them; {}",
                       rows[column].name, rows[row].name, paste_again);
    }
  }
}

}  // namespace

bool has_smi_matrix(std::string_view text) {
  if (!contains(text, "GPU0")) return false;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!contains(line, "GPU")) continue;
    const std::string plain = plain_line(line);
    const Words words = words_of(plain);
    const auto gpu = std::ranges::find_if(words, is_gpu_label);
    if (words.end() - gpu > 1 && (is_cells(gpu[1]) || has_word(words, "Affinity"))) return true;
  }
  return false;
}

SmiMatrix read_smi_matrix(const ImportFile& file, Warnings& warnings) {
  RowReader reader(file, warnings);
  SmiMatrix matrix{std::move(reader.rows)};
  const std::vector<SmiMatrix::Row>& rows = matrix.rows;
  if (rows.empty()) throw InputError(file.position(), "there is no row of a GPU; {}", paste_again);
  const int width = count_of(rows.front().cells);
  for (int index = 0; index < count_of(rows); ++index) {
    check_row(rows[index], index, width, file);
    if (is_gpu_label(rows[index].name) && matrix.gpus++ != index)
      throw InputError(file.position(rows[index].line, 1), "a GPU follows a NIC; {}", paste_again);
  }
  // With no header, a missing row may have been a GPU's.
  const bool ends_among_gpus = reader.gpus_in_header == 0 && matrix.gpus == count_of(rows) && width > matrix.gpus;
  if (reader.gpus_in_header > matrix.gpus || width < matrix.gpus || ends_among_gpus) {
    throw InputError(file.position(rows.back().line, 1), "the matrix is cut short at the row {}; {}", rows.back().name,
                     paste_again);
  }
  make_square(matrix, file, warnings);
  return matrix;
}

}  // namespace stepsim

#include "sim/import/measurements/row_filter.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

using RowCondition = std::function<bool(const Row&)>;

RowCondition condition_of(std::string_view text) {
  const std::size_t sign = std::min(text.find_first_of("=<"), text.size());
  const std::string column = lower_case(trimmed(text.substr(0, sign)));
  const std::string value = lower_case(trimmed(text.substr(std::min(sign + 1, text.size()))));
  const bool is_limit = text.substr(sign).starts_with('<');
  const std::optional<double> limit = parse_number(value);
  if (column.empty() || value.empty() || (is_limit && !limit)) {
    throw InputError({}, fmt::format("'{}' is no condition on a row; write COLUMN=VALUE or COLUMN<NUMBER, with commas "
                                     "between several",
                                     text));
  }
  if (!is_limit) return [=](const Row& row) { return lower_case(row.text(column)) == value; };
  return [=](const Row& row) {
    return row.has(column) && parse_number(row.cell(column).text).value_or(unlimited) < *limit;
  };
}

}  // namespace

int skip_rows(const std::string& filter, std::span<Measurements> tables) {
  std::vector<RowCondition> conditions;
  for (const std::string_view part : split(filter, ',')) conditions.push_back(condition_of(part));
  int skipped = 0;
  for (Measurements& table : tables) {
    for (int index = 0; table.file && index < table.file->rows(); ++index) {
      const Row row(*table.file, index);
      if (!std::ranges::all_of(conditions, [&](const RowCondition& holds) { return holds(row); })) continue;
      table.observations[index].time = {};
      ++skipped;
    }
  }
  return skipped;
}

}  // namespace stepsim

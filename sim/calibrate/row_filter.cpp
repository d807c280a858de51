#include "sim/calibrate/row_filter.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {

RowFilter::RowFilter(const std::string& text) {
  const std::string lowered = lower_case(text);
  for (const std::string_view part : split(lowered, ',')) {
    const std::size_t sign = std::min(part.find_first_of("=<"), part.size());
    const std::string_view column = trimmed(part.substr(0, sign));
    const std::string_view value = trimmed(part.substr(std::min(sign + 1, part.size())));
    const bool is_limit = part.substr(sign).starts_with('<');
    const std::optional<double> limit = is_limit ? parse_number(value) : std::nullopt;
    if (column.empty() || value.empty() || (is_limit && !limit)) {
      throw InputError({}, fmt::format("'{}' is no condition on a row; write COLUMN=VALUE or COLUMN<NUMBER, with "
                                       "commas between several",
                                       part));
    }
    conditions_.push_back({std::string(column), std::string(value), limit});
  }
}

bool RowFilter::Condition::holds_for(const Row& row) const {
  if (below) return row.has(column) && parse_number(row.cell(column).text).value_or(unlimited) < *below;
  return lower_case(row.text(column)) == equal_to;
}

int RowFilter::skip_in(Measurements& table) const {
  int skipped = 0;
  for (int index = 0; table.file && index < table.file->rows(); ++index) {
    const Row row(*table.file, index);
    if (!std::ranges::all_of(conditions_, [&](const Condition& condition) { return condition.holds_for(row); }))
      continue;
    table.observations[index].time = {};
    table.observations[index].bandwidth = {};
    ++skipped;
  }
  return skipped;
}

}  // namespace stepsim

#include "sim/study/calibration/columns.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "sim/core/demand.hpp"
#include "sim/core/names.hpp"
#include "sim/study/calibration/machine.hpp"

namespace stepsim {
namespace {

/// Of all the kinds of table. Names as short as `tp` are left out, since any other short name is near them.
constexpr std::string_view optional_columns =
    "attention bandwidth_bytes_per_s batch bytes causal compiled device dtype experts ffn_hidden framework "
    "global_batch gpus_per_node internode kv_heads micro_batch network overlap prefill ranks_per_node recompute "
    "sequence_parallel sharding source step_time_s tied_embeddings time_us top_k virtual_stages";

void warn_of_misspelt_columns(const Measurements& table, Warnings& warnings) {
  std::vector<std::string> absent;
  std::vector<int> understood;
  understood.reserve(table.file->header().size());
  for (const std::string& name : table.kind->columns) understood.push_back(table.file->column(name));
  for (const std::string_view name : split(optional_columns, ' ')) {
    understood.push_back(table.file->column(name));
    if (understood.back() == none) absent.emplace_back(name);
  }
  for (int column = 0; column < count_of(table.file->header()); ++column) {
    const std::string& name = table.file->header()[column];
    if (is_among(column, understood) || !nearest_choice(name, absent)) continue;
    warnings.add(table.file->header_position(),
                 fmt::format("the column '{}' is not read; {}", name, suggest(name, absent)));
  }
}

}  // namespace

void warn_of_slips(const Measurements& table, Warnings& warnings) {
  if (!table.file) return;
  warn_of_misspelt_columns(table, warnings);
  if (!is_among("node", table.kind->columns)) return;
  for (const std::vector<int>& rows : rows_by(*table.file, {"network"}))
    warn_of_unknown_fabric(Row(*table.file, rows.front()), warnings);
  if (!is_among("ranks", table.kind->columns)) return;
  for (const std::vector<int>& rows : rows_by(*table.file, {"node", "ranks_per_node"}))
    warn_of_overfull_node(Row(*table.file, rows.front()), warnings);
}

}  // namespace stepsim

#pragma once

#include "sim/core/error.hpp"
#include "sim/import/measurements/measurements.hpp"

namespace stepsim {

/// A table may have columns of its own. But one such as `precision`, where `dtype` is missing, would leave every row at
/// the default in silence.
void refuse_lookalike_columns(const CsvFile& file, const TableKind& kind);

/// Lists the columns that are not read, and warns of unknown fabrics and overfull nodes.
void warn_of_slips(const Measurements& table, Warnings& warnings);

}  // namespace stepsim

#pragma once

#include <ostream>

#include "sim/result/table.hpp"

namespace stepsim {

/// Text that a spreadsheet would take for a formula gets an apostrophe in front.
void write_csv(const Table& table, std::ostream& out);

}  // namespace stepsim

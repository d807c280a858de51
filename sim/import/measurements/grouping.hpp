#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/import/measurements/measurements.hpp"

namespace stepsim {

/// Some rows of a table that take part in a fit.
struct FitRows {
  const Measurements* table = nullptr;
  const RowGroup* group = nullptr;
};

/// The catalog entries whose constants the rows may move.
std::set<std::string> entries_of(const RowGroup& group, const Calibration& calibration);

/// Rows that share no entry are fitted apart. An entry comes before those that `use` it, which then start from its
/// new constants.
std::vector<std::vector<FitRows>> independent_fits(const std::vector<FitRows>& all, const Calibration& calibration);

}  // namespace stepsim

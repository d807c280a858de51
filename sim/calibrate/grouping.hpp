#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/calibrate/fit.hpp"

namespace stepsim {

/// The catalog entries whose constants an experiment may set.
std::set<std::string> entries_of(const Experiment& experiment, const Calibration& calibration);

/// Trials that share no entry are fitted apart. An entry comes before those that `use` it, which then start from its
/// new constants.
std::vector<std::vector<Trial>> independent_groups(std::vector<Trial> trials, const Calibration& calibration);

}  // namespace stepsim

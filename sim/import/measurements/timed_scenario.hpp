#pragma once

#include <string>

#include "sim/import/measurements/measurements.hpp"
#include "sim/io/scenario/load.hpp"

namespace stepsim {

/// A scenario and its measured step time, as a table of one row. It may set the constants of the scenario's framework,
/// or if it has none from the catalog, those of its devices.
Measurements timed_scenario(const std::string& name_or_path, Overrides overrides, Seconds step_time);

}  // namespace stepsim

#pragma once

#include <map>
#include <string>

#include "sim/calibrate/measurements.hpp"
#include "sim/result/table.hpp"

namespace stepsim {

struct Prediction {
  Table table{"prediction", std::vector<Column>()};  ///< The rows as they came, with the predictions added.
  MeanError error;
  std::map<std::string, MeanError> error_by_source;
  MeanError memory_error;  ///< Of allocated memory.
  int unanswered = 0;
  std::vector<std::string> warnings;  ///< Of the rows' runs, in their order.
};

Prediction predict(const Measurements& measurements, const Calibration& calibration, const RunControl& control = {});

/// The scenario of the row with this `id`, or this number from 1, as YAML.
std::string scenario_of_row(const Measurements& measurements, const std::string& row);

}  // namespace stepsim

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/calibrate/experiment.hpp"
#include "sim/core/control.hpp"

namespace stepsim {

/// What one row measured: a time, a bandwidth, or nothing.
struct Observation {
  Seconds time;
  ByteRate bandwidth;
  std::string source;
  std::string device;
  double weight = 1;

  [[nodiscard]] bool is_measured() const { return time > Seconds(0) || bandwidth > ByteRate(0); }
  /// Predicted time over measured time.
  [[nodiscard]] double ratio(const Answer& answer) const {
    return answer.time / (time > Seconds(0) ? time : answer.bytes / bandwidth);
  }
};

/// A table, with what it measured and the means to predict that.
struct Measurements {
  const TableKind* kind = nullptr;
  std::shared_ptr<const CsvFile> file;  ///< Null for a scenario and its step time.
  std::vector<Observation> observations;
  std::vector<Experiment> experiments;

  /// By row. Empty for a row that the simulator cannot express.
  [[nodiscard]] std::vector<std::optional<Answer>> answer(const Calibration& calibration,
                                                          const RunControl& control) const;
};

/// Knows the kind of table by its columns.
Measurements read_measurements(const std::filesystem::path& path);

/// The mean of |predicted / measured - 1| over some rows.
struct MeanError {
  int rows = 0;
  double sum = 0;

  void add(double ratio);
  [[nodiscard]] double mean() const { return sum / rows; }
};

}  // namespace stepsim

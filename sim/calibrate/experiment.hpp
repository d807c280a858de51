#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/calibrate/constants.hpp"
#include "sim/calibrate/row.hpp"
#include "sim/files/csv.hpp"
#include "sim/kernel/kernel.hpp"
#include "sim/scenario/scenario.hpp"

namespace stepsim {

/// What the simulator says of one row.
struct Answer {
  Seconds time;
  Bytes bytes;  ///< Moved in that time, where the table measures a bandwidth.
  Bytes peak_memory;
  bool fits = true;
  std::vector<std::string> warnings;  ///< Of a whole scenario, but for a lack of memory.
};

/// Rows that are answered together, because they share their hardware. Both functions may run on any thread.
struct Experiment {
  std::vector<int> rows;
  std::function<std::vector<Answer>(const Calibration&)> answer;
  /// The constants that these rows may set.
  std::function<std::vector<Constant>(const Calibration&)> constants;
  std::optional<Tree> scenario;  ///< Where one row is a whole scenario.
  /// If `answer` is slow: a quick estimate that changes with the constants in the same way, for the fit to steer by.
  std::function<std::vector<Answer>(const Calibration&)> sketch;
};

enum class Measure : std::uint8_t { time, bandwidth, step };

/// Tables are fitted in this order, each on the constants of those before.
enum class FitStage : std::uint8_t { devices, connections, frameworks };

/// One kind of table of measurements.
struct TableKind {
  using Experiments = std::vector<Experiment> (*)(const CsvFile&, const TableKind&);
  std::string_view name;
  std::vector<std::string> columns;   ///< That every such table has, and by which it is known.
  std::string_view optional_columns;  ///< The others that describe the work, separated by spaces.
  Measure measure = Measure::time;
  std::optional<FitStage> stage;  ///< Empty if the rows are only compared.
  /// The rows of one source and device share their errors, and so count for at most this many.
  double independent_rows = 1;
  /// Leaves out any row that the simulator cannot express.
  Experiments experiments = nullptr;
  Kernel (*kernel)(const Row&) = nullptr;  ///< Where each row is one kernel.
  double (*weight)(const Row&) = nullptr;  ///< Where some rows say less than others.
};

// kernel_rows.cpp
TableKind gemm_table();
TableKind attention_table();
TableKind memory_bound_table();
TableKind working_set_table();
// collective_rows.cpp
TableKind collectives_table();
// host_rows.cpp
TableKind launch_table();
TableKind host_copy_table();
TableKind storage_table();
// training_rows.cpp
TableKind training_runs_table();
// other_rows.cpp
TableKind other_runs_table();

const std::vector<TableKind>& table_kinds();

/// The rows that agree in these columns, in the order of their first appearance.
std::vector<std::vector<int>> rows_by(const CsvFile& file, const std::vector<std::string_view>& columns);

/// For tables whose rows share nothing.
template <Experiment (*OfRow)(const Row&)>
std::vector<Experiment> each_row(const CsvFile& file, const TableKind& /*kind*/) {
  std::vector<Experiment> experiments;
  experiments.reserve(file.rows());
  for (int index = 0; index < file.rows(); ++index) experiments.push_back(OfRow(Row(file, index)));
  return experiments;
}

/// Simulates a scenario for the figures that tables hold.
Answer answer_of(const Scenario& scenario);

/// The experiment of a row that is a whole scenario, which is `calls` times the work that the row measures.
Experiment scenario_experiment(const Row& row, Tree scenario, int calls = 1);

}  // namespace stepsim

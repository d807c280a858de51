#include "sim/calibrate/measurements.hpp"

#include <cmath>

#include "sim/calibrate/columns.hpp"
#include "sim/core/parallel.hpp"

namespace stepsim {
namespace {

Observation observation_of(const Row& row, const TableKind& kind) {
  // Past 11 days or 100 PB/s, a cell can only be a mistake.
  const auto up_to = [](double most) { return Rule{0, most, true}; };
  Observation observation;
  if (kind.measure == Measure::step) {
    observation.time = Seconds(row.get_or("step_time_s", 0.0, up_to(1e6)));
  } else {
    observation.time = Seconds(1e-6 * row.get_or("time_us", 0.0, up_to(1e12)));
  }
  if (kind.measure == Measure::bandwidth)
    observation.bandwidth = ByteRate(row.get_or("bandwidth_bytes_per_s", 0.0, up_to(1e17)));
  observation.source = row.text("source");
  observation.device = row.word("device");
  if (kind.weight != nullptr) observation.weight = kind.weight(row);
  return observation;
}

}  // namespace

std::vector<std::optional<Answer>> Measurements::answer(const Calibration& calibration,
                                                        const RunControl& control) const {
  std::vector<std::optional<Answer>> by_row(observations.size());
  const auto run = [&](int index) {
    const Experiment& experiment = experiments[index];
    const std::vector<Answer> answers = experiment.answer(calibration);
    for (int row = 0; row < count_of(answers); ++row) by_row[experiment.rows[row]] = answers[row];
  };
  for_each_in_parallel(count_of(experiments), run, control, "predicting");
  return by_row;
}

Measurements read_measurements(const std::filesystem::path& path) {
  std::vector<std::vector<std::string>> headers;
  for (const TableKind& kind : table_kinds()) headers.push_back(kind.columns);
  Measurements table;
  table.file = std::make_shared<const CsvFile>(path, headers, Position());
  table.kind = &table_kinds()[table.file->alternative()];
  refuse_lookalike_columns(*table.file, *table.kind);
  for (int row = 0; row < table.file->rows(); ++row)
    table.observations.push_back(observation_of(Row(*table.file, row), *table.kind));
  table.experiments = table.kind->experiments(*table.file, *table.kind);
  return table;
}

void MeanError::add(double ratio) {
  ++rows;
  sum += std::abs(ratio - 1);
}

}  // namespace stepsim

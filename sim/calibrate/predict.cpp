#include "sim/calibrate/predict.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

Column text_column(std::string name, int rows, const std::function<std::string(int)>& cell) {
  Column column{std::move(name), Column::Type::text};
  for (int row = 0; row < rows; ++row) {
    column.integers.push_back(row);
    column.labels.push_back(cell(row));
  }
  return column;
}

/// All but earlier predictions, with decimal points.
std::vector<Column> given_columns(const CsvFile& file) {
  std::vector<Column> columns;
  for (int column = 0; column < count_of(file.header()); ++column) {
    if (file.header()[column].starts_with("predicted_")) continue;
    columns.push_back(text_column(file.header()[column], file.rows(), [&](int row) {
      const std::string number = file.numeric_text(row, column);
      return parse_number(number) ? number : file.text(row, column);
    }));
  }
  return columns;
}

std::vector<Column> predicted_columns(Measure measure, std::span<const std::optional<Answer>> answers) {
  std::vector<Column> columns;
  const auto add = [&](const char* name, auto value) {
    columns.push_back(text_column(name, count_of(answers), [&](int row) {
      return answers[row] ? fmt::format("{:.6}", value(*answers[row])) : "";
    }));
  };
  if (measure == Measure::step) {
    add("predicted_step_time_s", [](const Answer& answer) { return answer.time.value; });
    add("predicted_peak_memory_gb", [](const Answer& answer) { return answer.peak_memory.value / 1e9; });
    add("predicted_oom", [](const Answer& answer) { return answer.fits ? "false" : "true"; });
    return columns;
  }
  add("predicted_time_us", [](const Answer& answer) { return answer.time.value * 1e6; });
  if (measure == Measure::bandwidth)
    add("predicted_bandwidth_bytes_per_s", [](const Answer& answer) { return (answer.bytes / answer.time).value; });
  return columns;
}

}  // namespace

Prediction predict(const Measurements& measurements, const Calibration& calibration, const RunControl& control) {
  const std::vector<std::optional<Answer>> answers = measurements.answer(calibration, control);
  std::vector<Column> columns = given_columns(*measurements.file);
  for (Column& column : predicted_columns(measurements.kind->measure, answers)) columns.push_back(std::move(column));
  Prediction prediction;
  prediction.table = Table("prediction", std::move(columns));
  for (int index = 0; index < count_of(answers); ++index) {
    const std::optional<Answer>& answer = answers[index];
    const Observation& observed = measurements.observations[index];
    const Row row(*measurements.file, index);
    prediction.unanswered += answer ? 0 : 1;
    if (answer) std::ranges::copy(answer->warnings, std::back_inserter(prediction.warnings));
    if (!answer || !observed.is_measured()) continue;
    prediction.error.add(observed.ratio(*answer));
    prediction.error_by_source[observed.source].add(observed.ratio(*answer));
    // Reserved memory, and what nvidia-smi shows, are more than the tensors.
    const bool is_allocated = !row.has("memory_kind") || row.word("memory_kind").starts_with("allocated");
    if (is_allocated && row.has("peak_memory_gb"))
      prediction.memory_error.add(answer->peak_memory / Bytes(1e9 * row.get<double>("peak_memory_gb", positive())));
  }
  return prediction;
}

std::string scenario_of_row(const Measurements& measurements, const std::string& row) {
  for (const bool by_id : {true, false}) {
    for (const Experiment& experiment : measurements.experiments) {
      const int index = experiment.rows.front();
      const std::string name = by_id ? Row(*measurements.file, index).text("id") : std::to_string(index + 1);
      if (name == row && experiment.scenario) return to_yaml(*experiment.scenario);
    }
  }
  throw InputError({}, fmt::format("the table has no run '{}'; give a run's id, or its number from 1 to {}", row,
                                   measurements.file->rows()));
}

}  // namespace stepsim

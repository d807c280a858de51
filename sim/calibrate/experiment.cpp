#include "sim/calibrate/experiment.hpp"

#include <map>

#include "sim/io/scenario/load.hpp"
#include "sim/result/simulate.hpp"
#include "sim/workload/memory_fit.hpp"

namespace stepsim {

const std::vector<TableKind>& table_kinds() {
  static const std::vector<TableKind> kinds{
      training_runs_table(), other_runs_table(),  collectives_table(), gemm_table(),      attention_table(),
      memory_bound_table(),  working_set_table(), launch_table(),      host_copy_table(), storage_table()};
  return kinds;
}

std::vector<std::vector<int>> rows_by(const CsvFile& file, const std::vector<std::string_view>& columns) {
  std::map<std::vector<std::string>, int> numbers;
  std::vector<std::vector<int>> groups;
  for (int index = 0; index < file.rows(); ++index) {
    std::vector<std::string> key;
    key.reserve(columns.size());
    for (const std::string_view column : columns) key.push_back(Row(file, index).word(column));
    const auto [entry, is_new] = numbers.try_emplace(std::move(key), count_of(groups));
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(index);
  }
  return groups;
}

Answer answer_of(const Scenario& scenario) {
  const Result result = simulate(scenario);
  const JobResult& job = result.headline();
  return {job.step_time, {}, job.memory.use.total(), job.fits, result.warnings.without(Code::out_of_memory).messages()};
}

Experiment scenario_experiment(const Row& row, Tree scenario, int calls) {
  Experiment experiment{{row.index()}};
  experiment.constants = [](const Calibration&) { return std::vector<Constant>(); };
  experiment.answer = [scenario, calls, position = row.at()](const Calibration& calibration) {
    Scenario read = read_scenario(scenario, "row", {}, calibration);
    read.run.timeline = 0;
    Answer answer = blaming(position, [&] { return answer_of(read); });
    answer.time = answer.time / calls;
    return std::vector{answer};
  };
  experiment.scenario = std::move(scenario);
  return experiment;
}

}  // namespace stepsim

#include "sim/commands/run.hpp"

#include "sim/files/files.hpp"
#include "sim/output/result_file.hpp"

namespace stepsim {

RunWithFile run_subject(const RunOptions& options, const RunControl& control) {
  const Scenario scenario = options.subject.load();
  const std::string file = options.output.path_or(scenario.name + ".h5");
  if (file.empty()) return {simulate(scenario, control)};
  check_writable(file, options.subject.overrides.inputs);
  Result result = simulate(scenario, control);
  control.progress("writing", 1);
  write_result(result, file, options.subject.overrides.inputs);
  return {std::move(result), file};
}

}  // namespace stepsim

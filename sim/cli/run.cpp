#include <iostream>
#include <memory>

#include "sim/cli/command.hpp"
#include "sim/cli/summary.hpp"
#include "sim/files/files.hpp"
#include "sim/output/json.hpp"
#include "sim/output/result_file.hpp"
#include "sim/result/simulate.hpp"

namespace stepsim {
namespace {

struct RunOptions {
  std::string scenario;
  std::string output;
  Overrides overrides;
  bool json = false;
};

Result simulate_to_file(const Scenario& scenario, const std::string& output, const InputFiles& inputs) {
  ProgressLine progress;
  const RunControl control = progress.control();
  Result result = simulate(scenario, control);
  control.progress("writing", 1);
  write_result(result, output, inputs);
  return result;
}

void run_scenario(const RunOptions& options) {
  const Scenario scenario = load_scenario(options.scenario, options.overrides);
  const std::string output = options.output.empty() ? scenario.name + ".h5" : options.output;
  check_writable(output, options.overrides.inputs);
  const Result result = simulate_to_file(scenario, output, options.overrides.inputs);
  print_warnings(result.warnings.messages());
  std::cout << (options.json ? to_json(result) + '\n' : summary_of(result, Style()) + labelled("Result", output));
}

}  // namespace

Command run_command() {
  return {
      "run", "Simulate a scenario, print its summary and write HDF5",
      "  stepsim run demo\n  stepsim run demo --set system.use=dgx-b200\n  stepsim run my-job.yaml -o my-job.h5 --json",
      [](Arguments& arguments) -> std::function<void()> {
        const auto options = std::make_shared<RunOptions>();
        arguments.text("SCENARIO", options->scenario, "A YAML file, or a name from 'stepsim list'", true);
        arguments.text("-o,--output", options->output, "The result file; by default NAME.h5");
        arguments.overrides(options->overrides);
        arguments.flag("--json", options->json, "Print the summary as JSON");
        return [options] { run_scenario(*options); };
      }};
}

}  // namespace stepsim

#include "sim/commands/run.hpp"

#include <iostream>
#include <memory>

#include "sim/cli/command.hpp"
#include "sim/cli/summary.hpp"
#include "sim/output/json.hpp"

namespace stepsim {
namespace {

void print_run(const RunOptions& options, bool as_json) {
  const auto [result, file] = run_subject(options, ProgressLine().control());
  print_warnings(result.warnings.messages());
  std::cout << (as_json ? to_json(result) + '\n' : summary_of(result, Style()) + labelled("Result", file));
}

}  // namespace

Command run_command() {
  return {
      "run", "Simulate a scenario, print its summary and write HDF5",
      "  stepsim run demo\n  stepsim run demo --set system.use=dgx-b200\n  stepsim run my-job.yaml -o my-job.h5 --json",
      [](Arguments& arguments) -> std::function<void()> {
        const auto options = std::make_shared<RunOptions>();
        const auto json = std::make_shared<bool>();
        arguments.text("SCENARIO", options->subject.scenario, "A YAML file, or a name from 'stepsim list'", true);
        arguments.text("-o,--output", options->output.path, "The result file; by default NAME.h5");
        arguments.overrides(options->subject.overrides);
        arguments.flag("--json", *json, "Print the summary as JSON");
        return [options, json] { print_run(*options, *json); };
      }};
}

}  // namespace stepsim

// Adds a collective algorithm to the installed library, and runs a scenario with it and with the ring.
#include <exception>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "sim/collective/algorithm.hpp"
#include "sim/core/units.hpp"
#include "sim/io/scenario/load.hpp"
#include "sim/result/simulate.hpp"

namespace {

using namespace stepsim;

/// Every rank sends its whole buffer to the first, which then sends the sum back to each.
Obstacle write_parameter_server(const Request& request, PhaseBuilder& builder) {
  const PartId server = request.group[0];
  std::vector<Flow> pushes;
  std::vector<Flow> pulls;
  for (const PartId worker : std::span(request.group.members()).subspan(1)) {
    pushes.push_back({worker, server, 1});  // Amounts are fractions of the buffer.
    pulls.push_back({server, worker, 1});
  }
  for (const std::vector<Flow>& flows : {pushes, pulls}) {
    builder.send_at_once(flows);
    builder.end_phase();
  }
  return {};  // Or the reason why it cannot serve this group.
}

void compare_with_ring(const std::string& scenario_file) {
  const Algorithm parameter_server{"parameter-server", write_parameter_server, {Collective::all_reduce}};
  Scenario scenario = load_scenario(scenario_file);
  scenario.system.library.added.push_back(&parameter_server);
  for (const std::string name : {"ring", "parameter-server"}) {
    scenario.workload.collectives.algorithm = name;
    fmt::print("{}: {}\n", name, pretty(simulate(scenario).jobs.front().step_time));
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    compare_with_ring(argc > 1 ? argv[1] : "all-reduce.yaml");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

#include <fmt/format.h>

#include "sim/collective/planner.hpp"
#include "sim/io/scenario/entry.hpp"
#include "sim/study/calibration/experiment.hpp"
#include "sim/study/calibration/machine.hpp"

namespace stepsim {
namespace {

std::vector<Answer> time_calls(const Machine& machine, std::span<const CollectiveCall> calls,
                               const Calibration& calibration) {
  const SystemSpec spec = read_spec(machine.system, system_section, calibration);
  const System system(spec);
  std::vector<PartId> members;
  for (int node = 0; node < machine.nodes; ++node) {
    for (int device = 0; device < machine.devices_per_node; ++device)
      members.push_back({node, system.node().all(PartKind::device)[device]});
  }
  Router router(system, 0);
  RingLayer rings(router);
  Planner planner(router, rings, Group(members));
  std::vector<Answer> answers;
  for (const CollectiveCall& call : calls) answers.push_back({planner.plan(call).idle_time});
  return answers;
}

/// Those of the system's library and links. The fit leaves out any that the rows do not depend on.
std::vector<Constant> constants_of(const Machine& machine, const Calibration& calibration) {
  std::vector<Lineage> lineages;
  read_spec(machine.system, system_section, calibration, &lineages);
  std::vector<Constant> constants;
  for (const Lineage& lineage : lineages) {
    const Reference entry{lineage.names.front()};
    if (lineage.kind == "libraries") constants = constants + library_constants(entry, calibration);
    if (lineage.kind == "links") constants = constants + link_constants(entry, calibration);
  }
  return constants;
}

std::vector<Experiment> collective_experiments(const CsvFile& file, const TableKind& /*kind*/) {
  std::vector<Experiment> experiments;
  for (const std::vector<int>& rows : rows_by(file, {"node", "device", "network", "ranks", "ranks_per_node"})) {
    const Row first(file, rows.front());
    const int ranks = first.get<int>("ranks", between(1, limits::devices));
    const Machine machine = machine_of(first, ranks, first.get_or("ranks_per_node", ranks));
    std::vector<CollectiveCall> calls;
    for (const int index : rows) {
      const Row row(file, index);
      const auto op = row.get<Collective>("op");
      const auto bytes = row.get<Bytes>("bytes");
      calls.push_back({op, bytes});
    }
    Experiment& experiment = experiments.emplace_back(Experiment{rows});
    experiment.constants = [machine](const Calibration& calibration) { return constants_of(machine, calibration); };
    experiment.answer = [machine, calls, position = first.at()](const Calibration& calibration) {
      return blaming(position, [&] { return time_calls(machine, calls, calibration); });
    };
  }
  return experiments;
}

}  // namespace

TableKind collectives_table() {
  return {.name = "collectives",
          .columns = {"node", "op", "ranks", "bytes"},
          .stage = 1,
          .independent_rows = 40,
          .experiments = collective_experiments};
}

}  // namespace stepsim

#include <algorithm>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/calibrate/experiment.hpp"
#include "sim/calibrate/machine.hpp"
#include "sim/collective/planner.hpp"
#include "sim/config/keys/entry.hpp"

namespace stepsim {
namespace {

std::vector<Answer> time_calls(const Machine& machine, std::span<const CollectiveCall> calls,
                               const Calibration& calibration) {
  const SystemSpec spec = read_spec(machine.system, system_section, calibration);
  const System system(spec);
  check_library(spec.library);
  std::vector<PartId> members;
  members.reserve(machine.ranks);
  for (int rank = 0; rank < machine.ranks; ++rank) {
    members.push_back(
        {rank / machine.devices_per_node, system.node().all(PartKind::device)[rank % machine.devices_per_node]});
  }
  Router router(system, 0);
  RingLayer rings(router);
  Planner planner(router, rings, Group(members));
  std::vector<Answer> answers;
  for (const CollectiveCall& call : calls) answers.push_back({planner.plan(call).idle_time});
  return answers;
}

using LibraryNames = std::set<std::string>;

void add_library_of(const Reference& node, LibraryNames& names) {
  std::vector<Lineage> lineages;
  read_spec(use_of(node), system_section, Calibration::of_catalog(), &lineages);
  for (const Lineage& lineage : lineages) {
    if (lineage.kind == "libraries") names.insert(lineage.names.front());
  }
}

/// A constant that a library takes over from the one that it uses is fitted there, once for all that share it, if that
/// one was `measured` too.
std::vector<Constant> constants_of_library(Lineage lineage, const LibraryNames& measured,
                                           const Calibration& calibration) {
  while (lineage.names.size() > 1 && !measured.contains(lineage.names.back())) lineage.names.pop_back();
  std::vector<Constant> constants = library_constants({lineage.names.front()}, calibration);
  for (std::size_t older = 1; older < lineage.names.size(); ++older) {
    for (const Constant& theirs : library_constants({lineage.names[older]}, calibration)) {
      const auto own = std::ranges::find(constants, theirs.key, &Constant::key);
      if (own != constants.end() && own->entry == lineage.names[older - 1] && own->value == theirs.value) *own = theirs;
    }
  }
  return constants;
}

/// Those of the system's library and links. The fit leaves out any that the rows do not depend on.
std::vector<Constant> constants_of(const Machine& machine, const LibraryNames& measured,
                                   const Calibration& calibration) {
  std::vector<Lineage> lineages;
  const SystemSpec spec = read_spec(machine.system, system_section, calibration, &lineages);
  std::vector<Constant> constants;
  for (const Lineage& lineage : lineages) {
    if (lineage.kind == "libraries") constants = constants + constants_of_library(lineage, measured, calibration);
    if (lineage.kind == "links") constants = constants + link_constants({lineage.names.front()}, calibration);
  }
  // The rows cannot tell a wire's latency from a protocol's cost for each hop.
  if (!spec.library.protocols.empty())
    std::erase_if(constants, [](const Constant& constant) { return constant.key == "latency"; });
  return constants;
}

std::vector<Experiment> collective_experiments(const CsvFile& file, const TableKind& /*kind*/) {
  std::vector<Experiment> experiments;
  const auto measured = std::make_shared<LibraryNames>();
  for (const std::vector<int>& rows : rows_by(file, {"node", "device", "network", "ranks", "ranks_per_node"})) {
    const Row first(file, rows.front());
    Spread spread{first.get<int>("ranks", between(1, limits::devices))};
    if (first.has("ranks_per_node"))
      spread.ranks_per_host = first.get<int>("ranks_per_node", between(1, limits::devices));
    const Machine machine = machine_of(first, spread);
    std::vector<CollectiveCall> calls;
    for (const int index : rows) {
      const Row row(file, index);
      const auto op = row.get<Collective>("op");
      const auto bytes = row.get<Bytes>("bytes");
      calls.push_back({op, bytes});
    }
    Experiment& experiment = experiments.emplace_back(Experiment{rows});
    add_library_of(first.name("node"), *measured);
    experiment.constants = [machine, measured](const Calibration& calibration) {
      return constants_of(machine, *measured, calibration);
    };
    experiment.answer = [machine, calls, position = first.at()](const Calibration& calibration) {
      return blaming(position, [&] { return time_calls(machine, calls, calibration); });
    };
  }
  return experiments;
}

/// A small collective's time depends on how the benchmark launches it, and counts for little in a training step.
double weight_of_collective(const Row& row) {
  constexpr Bytes small(4 << 20);
  return row.get<Bytes>("bytes") < small ? 0.25 : 1;
}

}  // namespace

TableKind collectives_table() {
  return {.name = "collectives",
          .columns = {"node", "op", "ranks", "bytes"},
          .optional_columns = "device network ranks_per_node",
          .stage = FitStage::connections,
          .independent_rows = 20,
          .experiments = collective_experiments,
          .weight = weight_of_collective};
}

}  // namespace stepsim

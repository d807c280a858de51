#include <algorithm>
#include <sstream>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "sim/config/keys/entry.hpp"
#include "sim/config/yaml/catalog.hpp"
#include "sim/core/units.hpp"
#include "sim/import/hardware_names.hpp"
#include "sim/import/importers.hpp"
#include "sim/import/trace/chakra_nodes.hpp"
#include "sim/import/trace/profiler_events.hpp"
#include "sim/import/trace/read_trace.hpp"
#include "sim/import/trace/traced_system.hpp"
#include "sim/import/yaml_text.hpp"
#include "sim/output/csv.hpp"

namespace stepsim {
namespace {

/// The machine on which the scenario runs.
struct Machine {
  std::string device;     ///< In the catalog. Empty if the node describes its own.
  std::string use;        ///< As YAML, like `overrides`.
  std::string overrides;  ///< Of the node's keys, each after a comma.
  int devices_in_node = 1;
  bool is_known = true;  ///< The trace's times are those of this device.
};

Machine machine_with_device(const ImportOptions& options, const Trace& trace, Imported& imported) {
  if (!options.device.empty()) return {std::string(chosen_device(options))};
  // A node that the user describes has its own GPU, whatever the trace's name for it suggests.
  if (!options.node.empty() && find_named(catalog(), options.node) == nullptr) return {};
  if (const GpuModel* model = gpu_model_of(trace)) return {std::string(model->name)};
  if (!options.node.empty()) return {};
  if (trace.device.empty()) {
    imported.assume(fmt::format(
        "the trace names no GPU, so it is replayed with its own times on {}; --device names one", usual_gpu));
  } else {
    const std::string_view like = device_like(trace.device);
    imported.warnings.add({}, fmt::format("the catalog has no '{}', so the trace keeps its times on any system; for a "
                                          "what-if, name the nearest GPU with --device{}",
                                          trace.device, like.empty() ? "" : fmt::format(" {}", like)));
  }
  return {.device = std::string(usual_gpu), .is_known = false};
}

Machine machine_of(const ImportRequest& request, const Trace& trace, Imported& imported) {
  const ImportOptions& options = request.options;
  Machine machine = machine_with_device(options, trace, imported);
  const std::string node = options.node.empty() ? std::string(gpu_model(machine.device)->node) : options.node;
  if (options.node.empty() && trace.world > 1)
    imported.assume(fmt::format("the node and its network are the catalog's {}; --node says which", node));
  const NodeOutline outline = chosen_node(request, node);
  machine.use = yaml_scalar(outline.use);
  machine.devices_in_node = outline.devices;
  std::vector<Lineage> lineages;
  const SystemSpec spec = read_spec(use_of({node, Position::of("--node")}), system_section, Calibration::of_catalog(),
                                    &lineages, request.options.inputs);
  const auto own = std::ranges::find(lineages, "devices", &Lineage::kind);
  const std::string own_device = own == lineages.end() ? "" : own->names.front();
  if (machine.device.empty()) machine.device = own_device;
  if (machine.device != own_device)
    machine.overrides +=
        fmt::format(", devices: {{{}: {{use: {}}}}}", yaml_scalar(spec.devices[0].name), machine.device);
  if (!options.network.empty())
    machine.overrides += fmt::format(", network: {{link: {{use: {}}}}}", chosen_link(options));
  return machine;
}

int nodes_of(const ImportRequest& request, const Trace& trace, const Machine& machine) {
  // A process that sees one GPU may have been given only that one, and where the node is a rack it sees only a tray.
  constexpr int most_in_server = 16;
  const int seen = trace.devices_in_node > 1 && machine.devices_in_node <= most_in_server ? trace.devices_in_node
                                                                                          : machine.devices_in_node;
  const auto nodes_with = [&](int in_node) { return (trace.world + in_node - 1) / in_node; };
  const int nodes = chosen_nodes(request.options);
  if (nodes == 0) return nodes_with(std::min(seen, machine.devices_in_node));
  if (nodes >= nodes_with(machine.devices_in_node) && nodes <= trace.world) return nodes;
  throw InputError({}, "--nodes is how many the traced job had, which for {} is from {} to {}",
                   counted(trace.world, "rank"), nodes_with(machine.devices_in_node), trace.world);
}

/// Overrides go to a file of their own, or they would outlast a `--set system.use=…`.
void move_overrides_out(const ImportRequest& request, Machine& machine, Imported& imported) {
  if (machine.overrides.empty() || request.output.empty()) return;
  constexpr std::string_view ending = ".node.yaml";
  imported.side_files.push_back({std::string(ending), "the traced node",
                                 fmt::format("# The node on which the trace was recorded\n{{use: {}{}}}\n", machine.use,
                                             std::exchange(machine.overrides, {}))});
  machine.use = yaml_scalar(request.output.stem().string() + std::string(ending));
}

std::string scenario_text(const ImportRequest& request, const Trace& trace, Machine machine, Imported& imported) {
  const int nodes = nodes_of(request, trace, machine);
  const int in_node = (trace.world + nodes - 1) / nodes;
  move_overrides_out(request, machine, imported);
  const std::string system = fmt::format("{{use: {}, nodes: {}{}}}", machine.use, nodes, machine.overrides);
  const bool is_profile = trace.format == TraceFormat::profiler;
  std::string text = fmt::format("system: {}  # change this for a what-if\nworkload:\n  trace:\n    file: {}\n", system,
                                 yaml_scalar(path_from_output(request, request.path)));
  if ((is_profile && machine.is_known) || !request.options.device.empty() || !request.options.node.empty())
    text += fmt::format("    traced_on: {}  # and leave this as it was\n", system);
  const bool can_grow = is_profile && trace.world > 1 && nodes * in_node == trace.world;
  if (can_grow) text += "    ranks: all  # so more nodes bring more ranks\n";
  if (is_profile) text += "    host_speed: 1\n";
  if (trace.loading == Loading::in_process) text += "    workers: 0  # of the data loader\n";
  if (trace.loading == Loading::by_workers)
    text += "    # To change the data loader, state traced_workers and workers.\n";
  if (trace.world > 1 && in_node < machine.devices_in_node)
    text += fmt::format("  placement: {{devices_per_node: {}}}\n", in_node);
  return text;
}

/// In the columns that `calibrate` and `predict` take.
void add_tables(const Trace& trace, const std::string& device, Imported& imported) {
  Table gemms("gemm", {"device", "dtype", "batch", "m", "n", "k", "time_us", "source"});
  Table attention("attention", {"device", "dtype", "pass", "causal", "batch", "seq", "heads", "kv_heads", "head_dim",
                                "kernel", "time_us", "source"});
  for (const TracedTiming& timing : trace.timings) {
    const std::string time = fmt::format("{:.3f}", timing.time.value * 1e6);
    if (const auto& shape = timing.gemm)
      gemms.add_row(device, name_of(timing.dtype), shape->batch, shape->m, shape->n, shape->k, time, "trace");
    if (const auto& shape = timing.attention; shape && shape->queries == shape->keys) {
      attention.add_row(device, name_of(timing.dtype), shape->pass == Pass::forward ? "fwd" : "bwd",
                        shape->causal ? 1 : 0, shape->batch, shape->keys, shape->heads, shape->kv_heads,
                        shape->head_dim, name_of(shape->kernel), time, "trace");
    }
  }
  for (const Table* table : {&gemms, &attention}) {
    if (table->rows() == 0) continue;
    std::ostringstream text;
    write_csv(*table, text);
    imported.side_files.push_back(
        {fmt::format(".{}.csv", table->name()),
         fmt::format("{} for calibrate", counted(static_cast<double>(table->rows()), table->name() + " shape")),
         text.str()});
  }
}

std::string summary_of(const Trace& trace) {
  const std::string ranks = counted(trace.world, "rank");
  const auto events = static_cast<double>(trace.events);
  if (trace.format == TraceFormat::chakra)
    return fmt::format("A Chakra trace of {} on {}", counted(events, "node"), ranks);
  const int steps = count_of(trace.ranks.front().step_times);
  Seconds slowest;
  for (int step = 0; step < steps; ++step) {
    const auto time = [&](const RankTrace& rank) { return rank.step_times[step]; };
    slowest += time(*std::ranges::max_element(trace.ranks, {}, time));
  }
  return fmt::format("A profiler trace of {} of {} on {}{}", counted(steps, "step"), pretty(slowest / steps),
                     trace.is_complete() ? ranks : fmt::format("{} of {}", trace.ranks.size(), ranks),
                     trace.device.empty() ? "" : fmt::format(" ({})", trace.device));
}

Imported convert_trace(const ImportRequest& request) {
  if (!request.file.is_on_disk())
    throw InputError(request.file.position(), "the scenario must name the trace, so save it in a file and import that");
  const Trace& trace = *shared_trace(request.path, {}, request.options.inputs);
  Imported imported{.summary = summary_of(trace), .next = "stepsim run FILE", .facts = {{"ranks", trace.world}}};
  imported.facts.push_back({trace.format == TraceFormat::chakra ? "nodes" : "events", trace.events});
  for (const std::string& doubt : trace.doubts) imported.warnings.add({}, doubt);
  if (!trace.is_complete()) imported.assume("the ranks that were not traced do as the traced ones");
  const Machine machine = machine_of(request, trace, imported);
  const std::string scenario = scenario_text(request, trace, machine, imported);
  if (machine.is_known && !machine.device.empty()) add_tables(trace, machine.device, imported);
  imported.text = yaml_heading(request, imported) + scenario;
  return imported;
}

constexpr std::string_view trace_flags = "device node network nodes";

}  // namespace

const Importer profiler_trace_importer{
    .name = "pytorch-trace",
    .description = "a PyTorch profiler trace",
    .flags = trace_flags,
    .recognises = [](const ImportFile& file) { return starts_like_profiler_trace(file.start()); },
    .convert = convert_trace,
    .takes_folder = true,
};
const Importer chakra_trace_importer{
    .name = "chakra",
    .description = "a Chakra execution trace",
    .flags = trace_flags,
    .recognises = [](const ImportFile& file) { return starts_like_chakra_trace(file.start()); },
    .convert = convert_trace,
    .takes_folder = true,
};

}  // namespace stepsim

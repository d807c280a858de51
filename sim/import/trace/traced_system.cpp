#include "sim/import/trace/traced_system.hpp"

#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "sim/collective/planner.hpp"
#include "sim/config/keys/sections.hpp"
#include "sim/core/units.hpp"
#include "sim/import/trace/read_trace.hpp"
#include "sim/workload/copy_route.hpp"

namespace stepsim {
namespace {

int parts_of(int count, int size) {
  return (count + size - 1) / size;
}

std::vector<PartId> devices_of_ranks(const System& system, int world) {
  const std::vector<Vertex>& in_node = system.node().all(PartKind::device);
  const int per_node = parts_of(world, system.nodes());
  if (per_node > count_of(in_node)) {
    throw InputError(system.spec().at("nodes"),
                     fmt::format("the traced job had {}, and this system has {}; add nodes", counted(world, "rank"),
                                 counted(1.0 * system.nodes() * count_of(in_node), "device")));
  }
  std::vector<PartId> devices;
  devices.reserve(world);
  for (int rank = 0; rank < world; ++rank) devices.push_back({rank / per_node, in_node[rank % per_node]});
  return devices;
}

std::vector<TracedSystem::Path> copy_paths(PartId device, Router& router) {
  if (router.host_of(device).part == none) return {};
  std::vector<TracedSystem::Path> paths(4);
  const Place host{Place::host};
  for (const bool pinned : {false, true}) {
    const CopyRoute in = route_copy({.from = host, .pinned = pinned}, device, router);
    const CopyRoute out = route_copy({.to = host, .pinned = pinned}, device, router);
    paths[TracedSystem::copy_path(TracedKind::to_device, pinned)] = {in.latency, in.rate};
    paths[TracedSystem::copy_path(TracedKind::to_host, pinned)] = {out.latency, out.rate};
  }
  return paths;
}

/// The size at which a collective takes `time`, by bisection of its logarithm.
Bytes size_that_takes(Seconds time, Collective op, Planner& planner) {
  double least = 0;
  double most = 40;
  while (most - least > 1e-3) {
    const double middle = (least + most) / 2;
    (planner.plan({op, Bytes(std::exp2(middle))}).idle_time < time ? least : most) = middle;
  }
  return Bytes(std::round(std::exp2(most)));
}

std::vector<std::vector<TracedSystem::Call>> collective_calls(const Trace& trace, const std::vector<PartId>& devices,
                                                              Router& router) {
  RingBuilder rings(router);
  std::map<std::vector<int>, Planner> planners;
  std::vector<std::vector<TracedSystem::Call>> calls;
  for (const RankTrace& rank : trace.ranks) {
    calls.emplace_back();
    for (const TracedCollective& call : rank.collectives) {
      const std::vector<int>& group = rank.groups[call.group];
      if (!planners.contains(group)) {
        std::vector<PartId> members = group.empty() ? devices : std::vector<PartId>();
        for (const int member : group) members.push_back(devices[member]);
        planners.try_emplace(group, router, rings, Group(std::move(members)));
      }
      Planner& planner = planners.at(group);
      const Bytes bytes = call.is_stand_in() ? size_that_takes(call.time, call.op, planner) : call.bytes;
      calls.back().push_back({bytes, planner.plan({call.op, bytes}).idle_time});
    }
  }
  return calls;
}

/// Unless the system states its `nodes`, it gets as many as the ranks fill. They are spread evenly over them.
TracedSystem model_traced_system(const Trace& trace, SystemSpec spec, bool states_nodes) {
  const Position place = spec.at();
  if (spec.devices.empty()) throw InputError(place, "this system has no devices; add 'devices: {gpu: {}}'");
  if (!states_nodes) {
    int in_node = 0;
    for (const DeviceSpec& device : spec.devices) in_node += device.count.value_or(1);
    spec.nodes = parts_of(trace.world, in_node);
  }
  const System system(std::move(spec));
  const std::vector<PartId> devices = devices_of_ranks(system, trace.world);
  Router router(system, 0);
  const PartId first = devices[trace.ranks.front().rank];
  TracedSystem traced{.device = system.part(first).device(), .ranks_in_node = parts_of(trace.world, system.nodes())};
  blaming(place, [&] {
    traced.copy_paths = copy_paths(first, router);
    traced.collectives = collective_calls(trace, devices, router);
  });
  return traced;
}

}  // namespace

const GpuModel* gpu_model_of(const Trace& trace) {
  // Some products' names leave out the memory, by which their versions differ. They are sold in steps of 8 GB.
  const double gigabytes = 8 * std::ceil(trace.device_memory / Bytes(std::exp2(33)));
  return gpu_model(device_named(fmt::format("{} {}GB", trace.device, gigabytes)));
}

void attach_trace(TraceSpec& spec, Tree& keys, Inheritance& inheritance) {
  spec.recording = shared_trace(spec.file.name, spec.file.position, inheritance.inputs());
  const Trace& trace = *spec.recording;
  spec.loading = trace.loading;
  for (const std::string& doubt : trace.doubts) inheritance.warnings().add(spec.file.position, doubt);
  if (const GpuModel* model = spec.traced_on ? nullptr : gpu_model_of(trace)) {
    const std::string node = fmt::format("{{use: {}, devices: {{gpu: {{use: {}}}}}}}", model->node, model->name);
    Tree& traced_on = keys.set("traced_on", parse_yaml(node, *keys.position.source, false));
    Keys::read(traced_on, spec.traced_on.emplace(), system_section, inheritance);
  }
  if (!spec.traced_on) return;
  const bool states_nodes = keys.find("traced_on")->find("nodes") != nullptr;
  spec.traced_system = std::make_shared<const TracedSystem>(model_traced_system(trace, *spec.traced_on, states_nodes));
}

}  // namespace stepsim

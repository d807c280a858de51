#include "sim/fold/rank_ports.hpp"

#include <algorithm>
#include <map>

namespace stepsim {
namespace {

class PortTable {
 public:
  explicit PortTable(Ports& ports) : ports_(ports) {}

  int add(const Ports::Port& port, std::string_view name, const Position& position) {
    const auto [entry, is_new] = numbers_.try_emplace(port, count_of(numbers_));
    if (is_new) {
      ports_.ports.push_back(port);
      ports_.op_names.emplace_back();
      ports_.positions.push_back(position);
    }
    ports_.op_names[entry->second].add(name);
    return entry->second;
  }

 private:
  Ports& ports_;
  std::map<Ports::Port, int> numbers_;
};

Ports::OfKernel ports_of_kernel(const NamedKernel& kernel, std::string_view name, const DeviceSpec& device,
                                const HostSpec* host, const System& system, PortTable& table) {
  if (kernel.on_host && host == nullptr) return {};
  const ProcessorSpec& processor = kernel.on_host ? static_cast<const ProcessorSpec&>(*host) : device;
  const Place own{kernel.on_host ? Place::host : Place::device};
  // What fits nowhere has been reported, and runs from the main memory all the same.
  const Residence residence = residence_of(kernel.shape, kernel.nearest, processor, host, system)
                                  .value_or(Residence{.tier = main_memory(processor)});
  Ports::OfKernel result{table.add({own, own, offset::compute}, name, kernel.position), none, residence};
  if (residence.kind != Residence::own_memory) {
    const Place outer{residence.kind == Residence::store ? Place::store : Place::host, residence.store_id};
    result.memory = table.add({outer, own}, name, kernel.position);
    if (outer.kind == Place::store)
      result.requests = table.add({outer, outer, offset::requests}, name, kernel.position);
  } else if (residence.tier != none) {
    result.memory = table.add({own, own, offset::first_tier + residence.tier}, name, kernel.position);
  }
  return result;
}

PartId part_at(const Place& place, PartId device, Router& router) {
  if (place.kind == Place::device) return device;
  if (place.kind == Place::store)
    return place.store_id.is_shared_store() ? place.store_id : PartId{device.node, place.store_id.part};
  const PartId host = router.host_of(device);
  if (host.part == none)
    throw InputError({}, "this needs a host, and the system has none; add 'hosts: {cpu: {}}' and its links");
  return host;
}

/// All ranks make the same copies, so a longer route must be the wider one when all the node's devices take theirs.
RouteChoice best_for_all_devices(const Ports::Port& port, int node, Router& router) {
  const auto rate = [&](RouteChoice choice) {
    router.choose(choice);
    for (const Vertex device : router.system().node().all(PartKind::device)) {
      const Flow flow{part_at(port.from, {node, device}, router), part_at(port.to, {node, device}, router)};
      try {
        router.route({&flow, 1});
      } catch (const InputError& /*cut_off*/) {
        continue;  // It need not be one of the job's.
      }
    }
    const Traffic traffic = router.take_traffic();
    return std::min(traffic.limit, router.system().idle_rate(traffic.demands));
  };
  return rate(RouteChoice::widest) >= rate(RouteChoice::shortest) ? RouteChoice::widest : RouteChoice::shortest;
}

void route_path(const Ports::Port& port, PartId device, Router& router, RankLayout& layout) {
  const System& system = router.system();
  const Flow flow{part_at(port.from, device, router), part_at(port.to, device, router)};
  PortReach reach{router.route({&flow, 1}).front()};
  if (router.has_choice_of_routes()) {
    router.loads().take();
    router.choose(best_for_all_devices(port, device.node, router));
    reach.latency = router.route({&flow, 1}).front();
    router.choose(RouteChoice::widest);
  }
  for (const PartId end : {flow.from, flow.to}) {
    if (const StoreSpec* store = system.store(end)) {
      router.loads().add(system.resource_of(end, offset::requests), port.requests_per_byte);
      reach.rate = std::min(reach.rate, store->per_stream * system.speed(end));
    } else if (!port.pinned && system.part(end).kind == PartKind::host) {
      // One core copies pageable memory into a pinned buffer, which is one more read and one more write.
      router.loads().add(system.memory_of(end), 2);
      reach.rate = std::min(reach.rate, system.part(end).host().core_bandwidth);
    }
  }
  auto [pattern, limit] = router.take_traffic();
  reach.rate = std::min({reach.rate, limit, system.idle_rate(pattern)});
  // A copy at its full speed keeps one engine busy.
  if (port.by_copy_engine && reach.rate.limited()) {
    pattern.push_back({system.resource_of(device, offset::copy_engines), 1 / reach.rate.value});
  }
  layout.patterns.push_back(std::move(pattern));
  layout.reach.push_back(reach);
}

}  // namespace

Ports ports_of(const Program& program, PartId device, Router& router) {
  const System& system = router.system();
  const PartId host = router.host_of(device);
  Ports ports;
  PortTable table(ports);
  for (const NamedKernel& kernel : program.kernels) {
    ports.kernels.push_back(ports_of_kernel(kernel, program.labels[kernel.label], system.part(device).device(),
                                            host.part == none ? nullptr : &system.part(host).host(), system, table));
  }
  for (const Transfer& transfer : program.transfers) {
    const auto touches = [&](Place::Kind kind) { return transfer.from.kind == kind || transfer.to.kind == kind; };
    const double requests =
        touches(Place::store) && transfer.bytes > Bytes(0) ? transfer.requests / transfer.bytes.value : 0;
    const Ports::Port port{transfer.from, transfer.to, none, requests, transfer.pinned, touches(Place::device)};
    ports.transfers.push_back(table.add(port, program.labels[transfer.label], transfer.position));
  }
  return ports;
}

RankLayout route_rank(const Ports& ports, PartId device, Router& router) {
  RankLayout layout;
  for (int index = 0; index < count_of(ports.ports); ++index) {
    const Ports::Port& port = ports.ports[index];
    if (port.resource_offset == none) {
      blaming(ports.positions[index], [&] { route_path(port, device, router, layout); });
    } else {
      layout.patterns.push_back(
          {{router.system().resource_of(part_at(port.from, device, router), port.resource_offset), 1}});
      layout.reach.emplace_back();
    }
  }
  return layout;
}

}  // namespace stepsim

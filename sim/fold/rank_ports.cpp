#include "sim/fold/rank_ports.hpp"

#include <map>

#include "sim/workload/copy_route.hpp"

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

void route_path(const Ports::Port& port, PartId device, Router& router, RankLayout& layout) {
  CopyRoute route = route_copy({port.from, port.to, port.pinned, port.requests_per_byte}, device, router);
  // A copy at its full speed keeps one engine busy.
  if (port.by_copy_engine && route.rate.limited())
    route.demands.push_back({router.system().resource_of(device, offset::copy_engines), 1 / route.rate.value});
  layout.patterns.push_back(std::move(route.demands));
  layout.reach.push_back({route.latency, route.rate});
}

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

}  // namespace

const std::shared_ptr<const Ports>& SharedPorts::of(const Program& program, PartId device) {
  const System& system = router_.system();
  const PartId host = router_.host_of(device);
  const PartSpec* host_spec = host.part == none ? nullptr : system.part(host).spec;
  std::shared_ptr<const Ports>& ports = ports_[{&program, system.part(device).spec, host_spec}];
  if (!ports) ports = std::make_shared<const Ports>(ports_of(program, device, router_));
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

#include "sim/system/survey.hpp"

#include <algorithm>

#include "sim/system/node_routes.hpp"

namespace stepsim {
namespace {

/// Searches start from at most this many ends. In a regular topology the first one is already the worst.
constexpr int most_searches = 64;

std::optional<int> diameter_among(const Graph& graph, const std::vector<Vertex>& ends) {
  std::optional<int> diameter;
  const int stride = (count_of(ends) + most_searches - 1) / most_searches;
  for (int start = 0; start < count_of(ends); start += stride) {
    const std::vector<int> hops = graph.hops_from(ends[start], [](const Arc&) { return true; });
    for (const Vertex end : ends) {
      if (hops[end] > 0 && hops[end] < Graph::unreachable) diameter = std::max(diameter.value_or(0), hops[end]);
    }
  }
  return diameter;
}

/// The lower half of the nodes by number, or in a grid the lower half along its longest dimension.
bool in_lower_half(int node, int nodes, const std::vector<int>& shape) {
  if (shape.empty()) return node < nodes / 2;
  const auto longest = std::ranges::max_element(shape);
  for (auto extent = longest + 1; extent != shape.end(); ++extent) node /= *extent;
  return node % *longest < *longest / 2;
}

int switch_ports(const Fabric& fabric, const NetworkLink& link) {
  return link.cables * ((link.ends.first >= fabric.nics() ? 1 : 0) + (link.ends.second >= fabric.nics() ? 1 : 0));
}

void survey_network(const System& system, Survey& result) {
  const Network& network = *system.network();
  const Fabric& fabric = network.fabric();
  const auto bandwidth = [&](const Arc& arc) { return fabric.links[arc.link()].nominal().value; };
  const std::vector<int> shape = network.topology().shape();
  std::vector<Vertex> nics;
  std::vector<Vertex> lower;
  std::vector<Vertex> upper;
  ByteRate injection;
  for (Vertex nic = 0; nic < fabric.nics(); ++nic) {
    nics.push_back(nic);
    (in_lower_half(fabric.node_of(nic), fabric.nodes, shape) ? lower : upper).push_back(nic);
    for (const Arc& arc : network.graph().arcs(nic)) injection += ByteRate(bandwidth(arc));
  }
  for (const NetworkSwitch& bundle : fabric.switches) result.switches += bundle.count;
  std::int64_t ports = 0;
  for (const NetworkLink& link : fabric.links) {
    result.cables += link.cables;
    ports += switch_ports(fabric, link);
  }
  // Several small switches of the wiring can be one real switch, with parallel cables.
  if (const std::optional<int>& radix = fabric.spec.radix)
    result.switches = static_cast<int>((ports + *radix - 1) / *radix);
  if (result.devices > 0) result.network_per_device = injection / result.devices;
  if (system.nodes() == 1) return;
  result.diameter = diameter_among(network.graph(), nics);
  result.bisection = ByteRate(network.graph().min_cut(lower, upper, bandwidth).capacity);
}

void survey_single_node(const Node& node, Survey& result) {
  const std::span<const Vertex> devices = node.all(PartKind::device);
  if (devices.size() < 2) return;
  NodeRoutes routes(node);
  for (const Vertex from : devices.first(std::min<std::size_t>(devices.size(), most_searches))) {
    for (const Vertex to : devices) {
      if (const NodeRoute* route = routes.find(from, to))
        result.diameter = std::max(result.diameter.value_or(0), route->hops);
    }
  }
  const auto bandwidth = [&](const Arc& arc) { return node.links()[arc.link()].spec->nominal().value; };
  const std::size_t half = devices.size() / 2;
  result.bisection = ByteRate(node.graph().min_cut(devices.first(half), devices.subspan(half), bandwidth).capacity);
}

}  // namespace

Watts busy_power(const PowerSpec& power) {
  return std::min(power.cap, std::max(power.idle, power.busy));
}

void Bill::add(Money unit_price, const PowerSpec& power, double count) {
  price += unit_price * count;
  idle += power.idle * count;
  busy += busy_power(power) * count;
}

Bill bill_of_node_without_devices(const System& system) {
  Bill bill;
  for (const Part& part : system.node().parts()) {
    if (part.kind != PartKind::device) bill.add(part.spec->price, part.spec->power, 1);
  }
  for (const NodeLink& link : system.node().links()) bill.add(link.spec->price, link.spec->power, 1);
  return bill;
}

Bill bill_of_shared_parts(const System& system) {
  Bill bill;
  for (const StoreSpec& store : system.spec().shared_storage) bill.add(store.price, store.power, 1);
  if (system.network() == nullptr) return bill;
  const Fabric& fabric = system.network()->fabric();
  for (const PartSpec& group : fabric.spec.switches) bill.add(group.price, group.power, group.count.value_or(1));
  for (const NetworkLink& link : fabric.links) {
    bill.add(link.cable->price, link.cable->power, link.cables);
    bill.add(fabric.spec.port.price, fabric.spec.port.power, switch_ports(fabric, link));
  }
  return bill;
}

Bill bill_of(const System& system) {
  Bill bill = bill_of_shared_parts(system);
  for (const Part& part : system.node().parts()) bill.add(part.spec->price, part.spec->power, system.nodes());
  for (const NodeLink& link : system.node().links()) bill.add(link.spec->price, link.spec->power, system.nodes());
  return bill;
}

Survey survey(const System& system) {
  Survey result;
  result.devices = system.nodes() * count_of(system.node().all(PartKind::device));
  if (system.network() != nullptr) survey_network(system, result);
  if (system.nodes() == 1) survey_single_node(system.node(), result);

  result.bill = bill_of(system);
  return result;
}

}  // namespace stepsim

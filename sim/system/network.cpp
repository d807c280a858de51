#include "sim/system/network.hpp"

#include <fmt/format.h>

namespace stepsim {
namespace {

void check_keys(const NetworkSpec& spec, const TopologyKind& kind) {
  for (const auto& [key, position] : spec.at.keys()) {
    if (!kind.takes(key)) {
      throw InputError(position, fmt::format("'{}' has no effect on topology '{}'; remove it", key, kind.name));
    }
  }
  if (spec.routing == Routing::dmodk && !kind.takes("spines")) {
    throw InputError(spec.at("routing"),
                     fmt::format("'dmodk' picks a spine, and topology '{}' has none; use spread or ecmp", kind.name));
  }
  if (spec.at.states("core_oversubscription") && !spec.leaves_per_pod) {
    throw InputError(spec.at("core_oversubscription"), "a tree has cores only above pods; set 'leaves_per_pod' too");
  }
}

}  // namespace

Network::Network(const SystemSpec& system, const NetworkSpec& spec, const Node& node)
    : fabric_{spec, node, system.nodes, count_of(node.all(PartKind::nic))} {
  const TopologyKind* kind = find_named(topology_kinds(), spec.topology);
  if (kind == nullptr) throw InputError(spec.at("topology"), fmt::format("unknown topology '{}'", spec.topology));
  check_keys(spec, *kind);
  if (fabric_.nics_per_node == 0) {
    throw InputError(spec.at(),
                     "a network joins the nodes' NICs, and this node has none; add 'nics: {nic: {}}' and "
                     "a link to it");
  }
  rails_ = kind->rails;
  fabric_.rails = spec.rails.value_or(fabric_.nics_per_node);
  if (fabric_.rails > fabric_.nics_per_node) {
    throw InputError(spec.at("rails"), fmt::format("{} rails need as many NICs in a node, which has {}; lower 'rails'",
                                                   fabric_.rails, fabric_.nics_per_node));
  }
  for (const DegradeSpec& fault : system.degrade) {
    if (fault.part) fabric_.singled_out.insert(fault.part->name);
    for (const Reference& end : fault.link) fabric_.singled_out.insert(end.name);
  }
  topology_ = kind->build(fabric_);

  std::vector<VertexPair> ends;
  ends.reserve(fabric_.links.size());
  for (const NetworkLink& link : fabric_.links) ends.push_back(link.ends);
  graph_ = Graph(fabric_.vertices(), ends);
}

}  // namespace stepsim

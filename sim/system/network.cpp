#include "sim/system/network.hpp"

#include <algorithm>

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

void Network::warn_of_idle_keys(Warnings& warnings) const {
  const NetworkSpec& spec = fabric_.spec;
  const auto warn_unless = [&](bool has_effect, std::string_view key, std::string_view reason) {
    if (!has_effect && spec.at.states(key))
      warnings.add(spec.at(key), fmt::format("'{}' has no effect, {}", key, reason));
  };
  const auto has_level = [&](std::string_view level) {
    return std::ranges::find(fabric_.links, level, &NetworkLink::level) != fabric_.links.end();
  };
  for (const std::string_view key : {"oversubscription", "spines"}) {
    warn_unless(has_level("spine"), key, "since all the nodes fit under one leaf; lower 'nodes_per_leaf'");
  }
  warn_unless(has_level("core"), "core_oversubscription",
              "since all the leaves fit in one pod; lower 'leaves_per_pod'");
  warn_unless(has_level("global"), "global_link", "since all the routers fit in one group; lower 'routers_per_group'");
  const bool is_star = count_of(fabric_.links) == fabric_.nics() && has_level("access");
  warn_unless(!is_star || spec.routing == Routing::spread, "routing",
              "since there is only one path between any two NICs");
}

}  // namespace stepsim

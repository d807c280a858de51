#include "sim/system/topology.hpp"

#include <algorithm>

#include "sim/system/topologies/builders.hpp"

namespace stepsim {

const std::vector<TopologyKind>& topology_kinds() {
  static const std::vector<TopologyKind> kinds = [] {
    const std::vector<std::string_view> tree{
        "nodes_per_leaf", "oversubscription", "spines", "leaves_per_pod", "core_oversubscription", "rails", "reduces"};
    return std::vector<TopologyKind>{
        {"switch", build_switch, Rails::mixed, {"rails", "reduces"}},
        {"fat-tree", build_fat_tree, Rails::mixed, tree},
        {"rail", build_rail, Rails::aligned, tree},
        {"rail-only", build_rail_only, Rails::separate, {"rails", "reduces"}},
        {"ring", build_ring, Rails::per_nic, {}},
        {"mesh", build_mesh, Rails::per_nic, {"shape"}},
        {"torus", build_torus, Rails::per_nic, {"shape"}},
        {"full-mesh", build_full_mesh, Rails::per_nic, {}},
        {"dragonfly",
         build_dragonfly,
         Rails::mixed,
         {"nodes_per_router", "routers_per_group", "global_links", "global_link"}},
        {"graph", build_graph, Rails::mixed, {"switches", "links", "rails"}},
    };
  }();
  return kinds;
}

bool TopologyKind::takes(std::string_view key) const {
  const auto lists_key = [&](const TopologyKind& kind) { return is_among(key, kind.keys); };
  return lists_key(*this) || std::ranges::none_of(topology_kinds(), lists_key);
}

Vertex Fabric::add_switch(std::string name, int count) {
  switches.push_back({std::move(name), count});
  return vertices() - 1;
}

void Fabric::expect_links(double count) const {
  if (count_of(links) + count > limits::links) {
    throw InputError(spec.at("topology"),
                     "this network is over the limit of {} links; use fewer nodes, "
                     "or a fat tree with 'routing: spread'",
                     limits::links);
  }
}

NetworkLink& Fabric::join(Vertex a, Vertex b, std::string_view level) {
  expect_links(1);
  return links.emplace_back(NetworkLink{{a, b}, &spec.link, level});
}

}  // namespace stepsim

#include <fmt/format.h>

#include "sim/system/topologies/builders.hpp"

namespace stepsim {
namespace {

/// Any wiring that the user lists. It has no structure to go by, so the router searches it.
class ListedGraph final : public Topology {
 public:
  explicit ListedGraph(Fabric& fabric) {
    if (fabric.spec.links.empty()) {
      throw InputError(fabric.spec.at("topology"),
                       "topology 'graph' needs its 'links', such as "
                       "'links: {down: {between: [nic, leaf]}}'");
    }
    const PartNames part_names = name_vertices(fabric);
    for (const LinkSpec& link : fabric.spec.links) {
      for (const auto& [a, b] : part_names.ends_of(link)) fabric.join(a, b, link.name).cable = &link;
    }
  }

  void next_hops(Vertex /*at*/, Vertex /*to*/, std::vector<Vertex>& /*hops*/) const override {}

  [[nodiscard]] int remaining(Vertex at, Vertex to) const override { return at == to ? 0 : 1; }

 private:
  /// A group of NICs stands for those of all the nodes, and `node3.nic0` for one.
  static PartNames name_vertices(Fabric& fabric) {
    PartNames part_names;
    for (Vertex nic = 0; nic < fabric.nics(); ++nic) {
      const Part& part = fabric.node.parts()[fabric.node.all(PartKind::nic)[nic % fabric.nics_per_node]];
      part_names.add(*part.spec, fmt::format("node{}.{}", fabric.node_of(nic), part.name), nic);
    }
    for (const PartSpec& group : fabric.spec.switches) {
      for (int index = 0; index < group.count.value_or(1); ++index) {
        part_names.add(group, part_name(group, index), fabric.add_switch(part_name(group, index)));
      }
    }
    return part_names;
  }
};

}  // namespace

std::unique_ptr<Topology> build_graph(Fabric& fabric) {
  return std::make_unique<ListedGraph>(fabric);
}

}  // namespace stepsim

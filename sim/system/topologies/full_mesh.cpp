#include "sim/system/topologies/builders.hpp"

namespace stepsim {
namespace {

/// Each NIC has a link to the NIC of the same index in every other node.
class FullMesh final : public Topology {
 public:
  explicit FullMesh(Fabric& fabric) {
    fabric.expect_links(fabric.nics() * (fabric.nodes - 1.0) / 2);
    for (Vertex nic = 0; nic < fabric.nics(); ++nic) {
      for (Vertex other = nic + fabric.nics_per_node; other < fabric.nics(); other += fabric.nics_per_node) {
        fabric.join(nic, other, "neighbour");
      }
    }
  }

  void next_hops(Vertex /*at*/, Vertex to, std::vector<Vertex>& hops) const override { hops.push_back(to); }

  [[nodiscard]] int remaining(Vertex at, Vertex to) const override { return at == to ? 0 : 1; }

  [[nodiscard]] std::vector<Cycle> rings(const std::vector<int>& nodes) const override {
    return rings_of_complete_graph(nodes);
  }
};

}  // namespace

std::vector<Cycle> rings_of_complete_graph(const std::vector<int>& members) {
  // Walecki's construction: one member is the hub, the others stand in a circle, and a zigzag across the circle is
  // turned one place at a time.
  const int circle = count_of(members) - 1;
  if (circle < 2) return {members};
  std::vector<Cycle> cycles(circle / 2, Cycle{members.back()});
  for (int turn = 0; turn < count_of(cycles); ++turn) {
    for (int step = 0; step < circle; ++step) {
      const int across = step % 2 == 1 ? (step + 1) / 2 : circle - step / 2;
      cycles[turn].push_back(members[(turn + across) % circle]);
    }
  }
  return both_ways(cycles);
}

std::unique_ptr<Topology> build_full_mesh(Fabric& fabric) {
  return std::make_unique<FullMesh>(fabric);
}

}  // namespace stepsim

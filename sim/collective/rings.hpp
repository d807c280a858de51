#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/collective/group.hpp"
#include "sim/system/router.hpp"

namespace stepsim {

/// Rings that share the bytes of a collective equally.
struct RingSet {
  std::vector<std::vector<PartId>> rings;
  int strands = 1;  ///< Equal rings that run side by side on the lanes of each one's links.
};

/// Ways through all the members of each node of a group, from NIC to NIC, that can be used at once.
struct NodePaths {
  std::vector<const std::vector<Cycle>*> by_node;
  int count = 0;  ///< A node that has fewer uses its own again.

  [[nodiscard]] const Cycle& through(int node, int path) const {
    return (*by_node[node])[path % by_node[node]->size()];
  }
};

/// Lays as many rings as the wiring carries, and remembers the searches.
class RingLayer {
 public:
  explicit RingLayer(Router& router) : router_(router) {}

  RingSet rings(const Group& group);

  NodePaths paths_through_nodes(const Group& group);

 private:
  struct InNodeRings {
    std::vector<Cycle> cycles;
    int strands = 1;
    std::map<std::set<Vertex>, std::vector<Cycle>> paths;  ///< From NIC to NIC, by the devices that cannot be ends.
  };

  InNodeRings& in_node(const Group::InNode& members);
  void pack_direct_links(const Group::InNode& members, InNodeRings& result);
  Cycle routed_cycle(const Group::InNode& members);
  const std::vector<Cycle>& node_orders(const Group& group);
  const std::vector<Cycle>& paths_from_nics(const Group::InNode& members, std::set<Vertex> avoided);

  Router& router_;
  /// By node, or `none` for any without dead links, and by the members there.
  std::map<std::pair<int, std::vector<Vertex>>, InNodeRings> in_nodes_;
  std::map<std::vector<int>, std::vector<Cycle>> node_orders_;
};

}  // namespace stepsim

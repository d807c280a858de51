#pragma once

#include <map>
#include <vector>

#include "sim/collective/group.hpp"
#include "sim/system/router.hpp"

namespace stepsim {

/// Rings that share the bytes of a collective equally.
struct RingSet {
  std::vector<std::vector<PartId>> rings;
  int strands = 1;  ///< Equal rings that run side by side on the lanes of each one's links.
};

/// Lays as many rings as the wiring carries, and remembers the searches.
class RingLayer {
 public:
  explicit RingLayer(Router& router) : router_(router) {}

  RingSet rings(const Group& group);

  /// Ways through all the members of one node, one starting at each NIC that they have.
  const std::vector<Cycle>& paths_from_nics(const Group::InNode& members);

 private:
  struct InNodeRings {
    std::vector<Cycle> cycles;
    int strands = 1;
    std::vector<Cycle> paths;
  };

  InNodeRings& in_node(const Group::InNode& members);
  void pack_direct_links(const Group::InNode& members, InNodeRings& result);
  Cycle routed_cycle(const Group::InNode& members);
  const std::vector<Cycle>& node_orders(const Group& group);

  Router& router_;
  /// By node, or `none` for any without dead links, and by the members there.
  std::map<std::pair<int, std::vector<Vertex>>, InNodeRings> in_nodes_;
  std::map<std::vector<int>, std::vector<Cycle>> node_orders_;
};

}  // namespace stepsim

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/system/node.hpp"

namespace stepsim {

/// The way from one part of a node to another, spread evenly where paths are equal.
struct NodeRoute {
  std::vector<Demand> shares;  ///< Of the traffic, on each direction of a link.
  Seconds latency;
  ByteRate width{unlimited};
  int hops = 0;
  bool through_host = false;
};

/// Finds and remembers routes inside one node: around hosts where possible, then widest, then with the fewest hops.
/// Devices and stores pass no traffic on.
class NodeRoutes {
 public:
  explicit NodeRoutes(const Node& node)
      : NodeRoutes(node, std::vector<bool>(node.links().size()), std::vector<bool>(node.all(PartKind::nic).size())) {}
  /// `dead_links` has a flag for each of the node's links, and `dead_nics` one for each of its NICs.
  NodeRoutes(const Node& node, std::vector<bool> dead_links, std::vector<bool> dead_nics);

  /// Null if there is no route. The result is valid until the next call.
  const NodeRoute* find(Vertex from, Vertex to);

  /// The NICs that a part uses: its nearest, dealt out among the devices that are equally near to them.
  const std::vector<Vertex>& nics_of(Vertex part);

  /// The nearest host, or `none` if the node has no hosts.
  Vertex host_of(Vertex part);

  [[nodiscard]] bool nic_works(Vertex nic) const { return !dead_nics_[node_.index_of(nic)]; }

 private:
  /// For each vertex, the arcs by which the shortest paths from one source reach it.
  using Approaches = std::vector<std::vector<Arc>>;
  struct Search {
    std::vector<double> widths;
    std::map<double, Approaches> by_least_width;
  };

  [[nodiscard]] double width(const Arc& arc, Vertex source, bool through_hosts) const;
  bool find_across_hub(Vertex from, Vertex to);
  std::optional<NodeRoute> search(Vertex from, Vertex to, bool through_hosts);
  [[nodiscard]] NodeRoute trace_back(const Approaches& approaches, Vertex from, Vertex to) const;
  std::vector<Vertex> nearest(Vertex part, PartKind kind);
  void deal_nics();

  const Node& node_;
  std::vector<bool> dead_links_;
  std::vector<bool> dead_nics_;
  std::map<std::pair<Vertex, bool>, Search> searches_;
  std::unordered_map<std::int64_t, std::optional<NodeRoute>> routes_;
  NodeRoute across_hub_;
  std::vector<std::optional<std::vector<Vertex>>> nics_;
  std::vector<Vertex> hosts_;
};

}  // namespace stepsim

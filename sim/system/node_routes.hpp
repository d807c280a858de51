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
  std::vector<Demand> shares;  ///< Of the traffic, on each direction of a link and on a memory in which it is staged.
  Seconds latency;
  ByteRate width{unlimited};  ///< What it carries with the node to itself.
  int hops = 0;
  bool through_host = false;
  bool is_shortest = true;
};

/// A longer route may carry more than the shortest, yet serve a collective worse, whose other flows share its links.
enum class RouteChoice : std::uint8_t { widest, shortest };

/// Finds and remembers routes inside one node, around hosts where possible. Devices and stores pass no traffic on.
class NodeRoutes {
 public:
  /// `nic_rate` is the most that the network takes from one NIC. `dead_links` has a flag for each link, if any is dead.
  explicit NodeRoutes(const Node& node, ByteRate nic_rate = ByteRate(unlimited), std::vector<bool> dead_links = {});

  /// Null if there is no route. The result is valid until the next call.
  const NodeRoute* find(Vertex from, Vertex to, RouteChoice choice = RouteChoice::widest);

  /// The NICs that a part uses: its nearest, dealt out among the devices that are equally near to them.
  const std::vector<Vertex>& nics_of(Vertex part);

  /// The nearest host, or `none` if the node has no hosts.
  Vertex host_of(Vertex part);

 private:
  /// What may pass traffic on. Each includes those before it. A bridge is a switch with no way to a host, as NVSwitch.
  enum class Transit : std::uint8_t { bridges, switches, hosts };

  struct Routes {
    std::optional<NodeRoute> shortest;
    std::optional<NodeRoute> wider;
  };
  /// For each vertex, the arcs by which the shortest paths from one source reach it.
  using Approaches = std::vector<std::vector<Arc>>;
  struct Search {
    std::vector<double> widths;
    std::map<double, Approaches> by_least_width;
  };
  struct Neighbour {
    Vertex part;
    ByteRate width;
  };

  [[nodiscard]] bool passes_on(Vertex part, Transit transit) const;
  [[nodiscard]] double width(const Arc& arc, Vertex source, Transit transit) const;
  [[nodiscard]] bool lacks_peer_access(Vertex from, Vertex to) const;
  bool find_across_hub(Vertex from, Vertex to, Transit transit);
  const NodeRoute* lookup(Vertex from, Vertex to, bool has_peer_access, RouteChoice choice);
  Routes search(Vertex from, Vertex to, Transit transit);
  std::optional<NodeRoute> staged(Vertex from, Vertex to, RouteChoice choice);
  [[nodiscard]] NodeRoute trace_back(const Approaches& approaches, Vertex from, Vertex to) const;
  std::vector<Neighbour> nearest(Vertex part, PartKind kind);
  std::vector<Vertex> nearest_nics(Vertex part);
  void assign_nics();

  const Node& node_;
  ByteRate nic_rate_;
  std::vector<bool> dead_links_;
  std::vector<bool> is_bridge_;
  std::map<std::pair<Vertex, Transit>, Search> searches_;
  std::unordered_map<std::int64_t, Routes> routes_;
  NodeRoute across_hub_;
  std::vector<std::optional<std::vector<Vertex>>> nics_;
  std::vector<Vertex> hosts_;
};

}  // namespace stepsim

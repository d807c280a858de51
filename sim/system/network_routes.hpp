#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/system/loads.hpp"
#include "sim/system/system.hpp"

namespace stepsim {

/// Traffic from one NIC toward another.
struct Crossing {
  Vertex from = none;
  Vertex to = none;
  double amount = 0;
  int tag = 0;                ///< For the caller.
  Seconds latency;            ///< Routing adds that of the network.
  bool follows_tree = false;  ///< As a Flow may.
};

/// Routes traffic over the network's links. It follows the topology's own routes, and searches the graph only where
/// those meet a dead end.
class NetworkRoutes {
 public:
  NetworkRoutes(const System& system, std::uint64_t seed);

  /// The crossings must all go to one NIC: they merge on the way, so that each switch is visited once.
  /// Throws if one of them has no path.
  void route(std::span<Crossing> crossings, Loads& loads);

 private:
  struct Hop {
    Arc arc;
    double amount;
  };

  bool spread(std::span<const Crossing> crossings, const std::vector<int>* distances);
  bool follow_one_path(const Crossing& crossing, const std::vector<int>* distances);
  void route_together(std::span<Crossing> crossings, Loads& loads);
  void find_choices(Vertex at, Vertex to, const std::vector<int>* distances);
  const std::vector<int>& distances_to(Vertex to);

  const System& system_;
  const Network& network_;
  std::uint64_t seed_;
  std::unordered_map<Vertex, std::vector<int>> distances_;
  // Scratch space, kept to save allocations.
  std::vector<Hop> hops_;
  std::vector<Arc> choices_;
  std::vector<Vertex> neighbours_;
  std::vector<std::vector<Vertex>> waiting_;  ///< By how far each still has to go.
  std::vector<double> amounts_;
  std::vector<Seconds> latencies_;
};

}  // namespace stepsim

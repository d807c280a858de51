#pragma once

#include <memory>

#include "sim/system/topology.hpp"

namespace stepsim {

// star.cpp: every NIC on one switch.
std::unique_ptr<Topology> build_switch(Fabric& fabric);
std::unique_ptr<Topology> build_rail_only(Fabric& fabric);

// fat_tree.cpp: leaves, spines and cores.
std::unique_ptr<Topology> build_fat_tree(Fabric& fabric);
std::unique_ptr<Topology> build_rail(Fabric& fabric);

// grid.cpp: NICs joined to their neighbours along each dimension.
std::unique_ptr<Topology> build_ring(Fabric& fabric);
std::unique_ptr<Topology> build_mesh(Fabric& fabric);
std::unique_ptr<Topology> build_torus(Fabric& fabric);

std::unique_ptr<Topology> build_full_mesh(Fabric& fabric);
std::unique_ptr<Topology> build_dragonfly(Fabric& fabric);
std::unique_ptr<Topology> build_graph(Fabric& fabric);

constexpr int divided_up(int dividend, int divisor) {
  return (dividend + divisor - 1) / divisor;
}

/// Each cycle, followed by its reverse.
inline std::vector<Cycle> both_ways(const std::vector<Cycle>& cycles) {
  std::vector<Cycle> both;
  for (const Cycle& cycle : cycles) {
    both.push_back(cycle);
    both.emplace_back(cycle.rbegin(), cycle.rend());
  }
  return both;
}

}  // namespace stepsim

#pragma once

#include <algorithm>
#include <span>

#include "sim/core/id.hpp"
#include "sim/core/quantity.hpp"

namespace stepsim {

/// Something with a capacity: one direction of a link, a memory's bandwidth, a device's compute, a host's cores.
using ResourceId = Id<struct ResourceTag>;

/// An activity that advances at rate r takes `weight` x r of the resource's capacity.
struct Demand {
  ResourceId resource = none;
  double weight = 1;
};

/// The rate of an activity that has the resources to itself.
inline double rate_alone(std::span<const Demand> demands, std::span<const double> capacities) {
  double rate = unlimited;
  for (const auto& [resource, weight] : demands) rate = std::min(rate, capacities[resource] / weight);
  return rate;
}

}  // namespace stepsim

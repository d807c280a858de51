#pragma once

#include "sim/core/id.hpp"

namespace stepsim {

/// Something with a capacity: one direction of a link, a memory's bandwidth, a device's compute, a host's cores.
using ResourceId = Id<struct ResourceTag>;

/// An activity that advances at rate r takes `weight` x r of the resource's capacity.
struct Demand {
  ResourceId resource = none;
  double weight = 1;
};

}  // namespace stepsim

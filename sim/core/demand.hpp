#pragma once

namespace stepsim {

/// Something with a capacity: one direction of a link, a memory's bandwidth, a device's compute, a host's cores.
using ResourceId = int;

/// Marks an id or an index that is absent.
inline constexpr int none = -1;

/// An activity that advances at rate r takes `weight` x r of the resource's capacity.
struct Demand {
  ResourceId resource = none;
  double weight = 1;
};

}  // namespace stepsim

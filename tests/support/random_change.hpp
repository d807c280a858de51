#pragma once

#include <string>

#include "sim/core/random.hpp"
#include "sim/scenario/system_spec.hpp"

namespace stepsim::test {

// Changes to any system, each as `--set` takes it.

/// More of one thing: the bandwidth of a link, a memory or a store, a device's FLOPs, a memory's size, a host's cores.
std::string random_upgrade(Random& random, const SystemSpec& spec);

/// One slow or dead part or link, in a system that has no faults yet.
std::string random_damage(Random& random, const SystemSpec& spec);

}  // namespace stepsim::test

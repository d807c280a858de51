#pragma once

#include <string>

#include "sim/core/random.hpp"

namespace stepsim::test {

// Scenarios for the property tests, as YAML that `stepsim run` takes, so that a failure can be replayed.

struct RandomSystem {
  std::string text;
  int nodes = 1;
  int devices_per_node = 1;

  [[nodiscard]] int devices() const { return nodes * devices_per_node; }
};

/// At most 32 devices on any topology, with a local store `disk` and a shared store `pool`.
RandomSystem random_system(Random& random, bool with_faults);

/// The keys of a job that trains on `ranks` devices. Some layouts are impossible, on purpose.
std::string random_training(Random& random, int ranks);
std::string random_inference(Random& random, int ranks);
std::string random_ops(Random& random, int ranks);

/// The key `flows`, between devices of the system.
std::string random_flows(Random& random, const RandomSystem& system);

}  // namespace stepsim::test

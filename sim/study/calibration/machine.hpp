#pragma once

#include <optional>

#include "sim/study/calibration/row.hpp"

namespace stepsim {

/// The system that a row's columns `node`, `device` and `network` describe.
struct Machine {
  Tree system;
  int nodes = 1;
  int devices_per_node = 1;  ///< That the job uses.
};

/// With as few nodes as share the ranks evenly, unless `ranks_per_host` spreads them more thinly.
Machine machine_of(const Row& row, int ranks, std::optional<int> ranks_per_host = {});

}  // namespace stepsim

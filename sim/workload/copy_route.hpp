#pragma once

#include <vector>

#include "sim/system/router.hpp"
#include "sim/workload/program.hpp"

namespace stepsim {

/// A transfer of any size.
struct Copy {
  Place from;
  Place to;
  bool pinned = true;
  double requests_per_byte = 0;  ///< To a store.
};

/// What a copy gets when nothing else runs, and what each of its bytes asks of the system.
struct CopyRoute {
  Seconds latency;
  ByteRate rate{unlimited};
  std::vector<Demand> demands;
};

/// Both are as the rank on `device` sees them.
PartId part_at(const Place& place, PartId device, Router& router);
CopyRoute route_copy(const Copy& copy, PartId device, Router& router);

}  // namespace stepsim

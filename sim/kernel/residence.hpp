#pragma once

#include <optional>

#include "sim/kernel/cost.hpp"
#include "sim/system/system.hpp"

namespace stepsim {

/// Where a kernel's data lives.
struct Residence {
  enum Kind : std::uint8_t { own_memory, host_memory, store };
  Kind kind = own_memory;
  int tier = none;  ///< Of that processor's memory; none if it states no memory.
  PartId store_id;  ///< Any node but `none` stands for the kernel's own.
};

/// For a kernel on `processor`, whose node has `host`, or null. Empty if its working set fits nowhere that it may go,
/// from `nearest` outward.
std::optional<Residence> residence_of(const Kernel& kernel, Residence::Kind nearest, const ProcessorSpec& processor,
                                      const HostSpec* host, const System& system);

}  // namespace stepsim

#include "sim/kernel/residence.hpp"

namespace stepsim {

std::optional<Residence> residence_of(const Kernel& kernel, const ProcessorSpec& processor, const HostSpec* host,
                                      const System& system) {
  if (!kernel.zero_copy) {
    if (const std::optional<int> tier = serving_tier(processor, kernel.working_set))
      return Residence{Residence::own_memory, *tier};
    if (!kernel.spill) return std::nullopt;
  }
  const Bytes working_set = kernel.working_set.value_or(Bytes(0));
  if (host != nullptr) {
    const int main = main_memory(*host);
    if (main == none || working_set <= host->memory[main].capacity) return Residence{Residence::host_memory, main};
  }
  if (!kernel.spill) return std::nullopt;
  for (const PartId id : system.stores()) {
    if (working_set <= system.store(id)->capacity) return Residence{Residence::store, none, id};
  }
  return std::nullopt;
}

}  // namespace stepsim

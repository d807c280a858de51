#include "sim/kernel/residence.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace stepsim {

std::optional<Residence> residence_of(const Kernel& kernel, Residence::Kind nearest, const ProcessorSpec& processor,
                                      const HostSpec* host, const System& system) {
  if (!kernel.zero_copy && nearest == Residence::own_memory) {
    if (const std::optional<int> tier = serving_tier(processor, kernel.working_set))
      return Residence{Residence::own_memory, *tier};
    if (!kernel.spill) return std::nullopt;
  }
  const Bytes working_set = kernel.working_set.value_or(Bytes(0));
  if (host != nullptr && nearest != Residence::store) {
    const int main = main_memory(*host);
    if (main == none || working_set <= host->memory[main].capacity) return Residence{Residence::host_memory, main};
  }
  if (!kernel.spill) return std::nullopt;
  std::vector<PartId> stores = system.stores();
  std::erase_if(stores, [&](PartId id) { return working_set > system.store(id)->capacity; });
  if (stores.empty()) return std::nullopt;
  const auto speed = [&](PartId id) {
    const StoreSpec& store = *system.store(id);
    return std::pair(!id.is_shared_store(), std::min({store.rates.read, store.per_node.read, store.per_stream}));
  };
  return Residence{Residence::store, none, std::ranges::max(stores, {}, speed)};
}

}  // namespace stepsim

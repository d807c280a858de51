#include "sim/kernel/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "sim/kernel/cost.hpp"
#include "sim/system/node.hpp"

namespace stepsim {

Seconds overlapped(Seconds first, Seconds second, double overlap) {
  const auto [shorter, longer] = std::minmax(first, second);
  if (overlap == 1 || shorter == Seconds(0)) return longer;
  return longer * std::pow(1 + std::pow(shorter / longer, 1 / (1 - overlap)), 1 - overlap);
}

const MemorySpec* cache_of(const DeviceSpec& device) {
  const int main = main_memory(device);
  const MemorySpec* cache = nullptr;
  for (int tier = 0; tier < count_of(device.memory); ++tier) {
    if (tier != main && (cache == nullptr || device.memory[tier].capacity > cache->capacity))
      cache = &device.memory[tier];
  }
  return cache;
}

ByteRate cache_bandwidth(const DeviceSpec& device) {
  const MemorySpec* cache = cache_of(device);
  return cache != nullptr ? cache->reachable() : ByteRate(unlimited);
}

double splits_of(double blocks, double depth, int units) {
  constexpr double shortest_split = 256;
  return std::max(1.0, std::floor(std::min(units / blocks, depth / shortest_split)));
}

Seconds plain_time(const Kernel& kernel, const PeakSpec& peak) {
  if (kernel.flops == Flops(0)) return {};
  // Element-wise arithmetic runs on the vector units, whatever the type of the data.
  const bool on_vector_units = kernel.kind == KernelKind::pointwise && kernel.dtype != Dtype::fp64;
  if (on_vector_units && !arithmetic_type(peak, Dtype::fp32)) return {};
  return kernel.flops / peak_rate(peak, on_vector_units ? Dtype::fp32 : kernel.dtype);
}

}  // namespace stepsim

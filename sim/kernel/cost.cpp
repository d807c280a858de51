#include "sim/kernel/cost.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/system/node.hpp"

namespace stepsim {
namespace {

struct Tile {
  double m;
  double n;
};

/// The shapes among which matrix libraries choose.
constexpr std::array<Tile, 10> library_tiles{
    {{256, 128}, {128, 256}, {128, 128}, {128, 64}, {64, 128}, {64, 64}, {64, 32}, {32, 64}, {16, 64}, {64, 16}}};

/// A tile keeps two slices of each operand on chip, one in use and one on its way.
Bytes on_chip(const Tile& tile, Dtype dtype) {
  constexpr double slice_depth = 32;
  return size_of(dtype) * (2 * slice_depth * (tile.m + tile.n));
}

/// The rate at which the units can fetch operands: that of the tier just inside the main memory, if there is one.
ByteRate cache_bandwidth(const DeviceSpec& device) {
  const int main = main_memory(device);
  const MemorySpec* cache = nullptr;
  for (int tier = 0; tier < count_of(device.memory); ++tier) {
    if (tier != main && (cache == nullptr || device.memory[tier].capacity > cache->capacity))
      cache = &device.memory[tier];
  }
  return cache != nullptr ? cache->reachable() : ByteRate(unlimited);
}

/// Each unit works on one tile of the result at a time, so the tiles run in waves, and the last wave and the tiles
/// at the edges cost as much as full ones. Small tiles waste less, but fetch more operands for each FLOP. A product
/// with few tiles splits its inner dimension.
Seconds tiled_time(const GemmShape& shape, const Tile& tile, const DeviceSpec& device, int units, FlopRate rate) {
  constexpr double shortest_split = 256;
  const double tiles = shape.batch * std::ceil(shape.m / tile.m) * std::ceil(shape.n / tile.n);
  const Seconds per_step = std::max(Flops(2 * tile.m * tile.n) / (rate / units),
                                    size_of(shape.dtype) * (tile.m + tile.n) / (cache_bandwidth(device) / units));
  const double splits = std::max(1.0, std::floor(std::min(units / tiles, shape.k / shortest_split)));
  return per_step * (shape.k / splits) * std::ceil(tiles * splits / units);
}

Seconds gemm_time(const Kernel& kernel, const DeviceSpec& device) {
  const GemmShape& shape = kernel.gemm;
  if (shape.zeros > 0 && !shape.structured) {
    // Matrix units cannot skip scattered zeros, so what is left runs on the vector units.
    const Dtype vector_type = arithmetic_type(device.peak, Dtype::fp32).value_or(shape.dtype);
    return kernel.flops * (1 - shape.zeros) / (peak_rate(device.peak, vector_type) * device.efficiency.other);
  }
  const double speedup = shape.zeros > 0 ? device.sparse_speedup : 1;
  const FlopRate rate = peak_rate(device.peak, shape.dtype) * (device.efficiency.gemm * speedup);
  const Tile stated{1.0 * shape.tile_m, 1.0 * shape.tile_n};
  if (on_chip(stated, shape.dtype) > device.scratchpad) {
    throw InputError({},
                     fmt::format("this tile needs {} on chip, but the device's scratchpad holds {}; use a smaller one",
                                 pretty(on_chip(stated, shape.dtype)), pretty(device.scratchpad)));
  }
  if (!device.units) return kernel.flops / rate;
  if (shape.tile_m > 0) return tiled_time(shape, stated, device, *device.units, rate);
  Seconds best = tiled_time(shape, library_tiles.back(), device, *device.units, rate);
  for (const Tile& tile : library_tiles) {
    if (on_chip(tile, shape.dtype) > device.scratchpad) continue;
    best = std::min(best, tiled_time(shape, tile, device, *device.units, rate));
  }
  return best;
}

/// Element-wise arithmetic runs on the vector units, whatever the type of the data.
Seconds plain_time(const Kernel& kernel, const PeakSpec& peak) {
  if (kernel.flops == Flops(0)) return {};
  const bool on_vector_units = kernel.kind == KernelKind::pointwise && kernel.dtype != Dtype::fp64;
  if (on_vector_units && !arithmetic_type(peak, Dtype::fp32)) return {};
  return kernel.flops / peak_rate(peak, on_vector_units ? Dtype::fp32 : kernel.dtype);
}

Seconds arithmetic_time(const Kernel& kernel, const DeviceSpec& device) {
  if (kernel.kind == KernelKind::gemm) return gemm_time(kernel, device);
  if (kernel.kind != KernelKind::attention) return plain_time(kernel, device.peak) / device.efficiency.other;
  const double busy_units = device.units ? std::min(1.0, kernel.blocks / *device.units) : 1;
  return plain_time(kernel, device.peak) / (device.efficiency.attention * busy_units);
}

/// Dynamic power goes with the cube of the clock, since the voltage follows it.
double clock_under_cap(const PowerSpec& power) {
  return power.cap < power.busy ? std::cbrt((power.cap - power.idle) / (power.busy - power.idle)) : 1;
}

/// The roofline, max(compute, memory), plus what neither hides.
KernelCost combine(const Kernel& kernel, Seconds compute, const Feed& feed, double throughput, Seconds overhead) {
  // An access fetches a whole line, of which a strided or random pattern uses one element.
  const double waste = std::max(1.0, std::min(kernel.stride, feed.line / size_of(kernel.dtype)));
  const Bytes traffic = kernel.bytes * waste;
  const Seconds memory = traffic / (feed.bandwidth * throughput);
  const Seconds fixed = overhead + feed.latency * (kernel.accesses / (kernel.in_flight * kernel.occupancy));
  const Seconds roofline = std::max(compute / throughput, memory);
  const Bound on_roofline = memory > compute / throughput ? Bound::bandwidth : Bound::compute;
  return {roofline + fixed, compute, traffic, fixed > roofline ? Bound::latency : on_roofline};
}

}  // namespace

Feed feed_of(const MemorySpec& tier) {
  return {tier.reachable(), tier.latency, tier.line};
}

std::optional<int> serving_tier(const ProcessorSpec& processor, std::optional<Bytes> working_set) {
  if (!working_set || processor.memory.empty()) return main_memory(processor);
  const auto slowness = [](const MemorySpec& tier) {
    return std::tuple(-tier.reachable(), tier.latency, tier.capacity);
  };
  std::optional<int> fastest;
  for (int tier = 0; tier < count_of(processor.memory); ++tier) {
    if (processor.memory[tier].capacity < *working_set) continue;
    if (!fastest || slowness(processor.memory[tier]) < slowness(processor.memory[*fastest])) fastest = tier;
  }
  return fastest;
}

std::optional<Dtype> arithmetic_type(const PeakSpec& peak, Dtype wanted) {
  if (peak.for_all || peak.by_type[wanted]) return wanted;
  std::optional<Dtype> nearest;
  bool any_stated = false;
  for (const Dtype type : every<Dtype>()) {  // From wide to narrow.
    any_stated = any_stated || peak.by_type[type].has_value();
    const bool wide_enough = size_of(type) >= size_of(wanted) && !(wanted == Dtype::fp32 && type == Dtype::tf32);
    const bool integer = type == Dtype::int8 || type == Dtype::int4;
    if (peak.by_type[type] && wide_enough && (!integer || wanted == Dtype::int4)) nearest = type;
  }
  return any_stated ? nearest : wanted;
}

FlopRate peak_rate(const PeakSpec& peak, Dtype wanted) {
  const std::optional<Dtype> type = arithmetic_type(peak, wanted);
  if (!type)
    throw InputError({}, fmt::format("the processor has no peak for {0}; add '{0}' to its 'peak'", name_of(wanted)));
  return peak.by_type[*type].value_or(peak.for_all.value_or(FlopRate(unlimited)));
}

KernelCost cost_on_device(const Kernel& kernel, const DeviceSpec& device, const Feed& feed) {
  const double clock = clock_under_cap(device.power);
  if (kernel.time) return {*kernel.time / clock, *kernel.time / clock};
  // With too few threads resident, stalls go unhidden, and both rooflines fall in proportion.
  const double throughput = std::min(1.0, kernel.occupancy / device.saturating_occupancy);
  Feed reached = feed;
  reached.bandwidth = feed.bandwidth * kernel.efficiency;
  return combine(kernel, arithmetic_time(kernel, device) / (clock * kernel.efficiency), reached, throughput,
                 device.overhead);
}

KernelCost cost_on_core(const Kernel& kernel, const HostSpec& host, const Feed& feed) {
  const double clock = clock_under_cap(host.power);
  if (kernel.time) return {*kernel.time / clock, *kernel.time / clock};
  return combine(kernel, plain_time(kernel, host.peak) * host.cores.value_or(1) / clock, feed, 1, Seconds());
}

}  // namespace stepsim

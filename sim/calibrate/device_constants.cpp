#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "sim/calibrate/constants.hpp"
#include "sim/config/keys/entry.hpp"
#include "sim/kernel/arithmetic.hpp"

namespace stepsim {
namespace {

constexpr Seconds microsecond(1e-6);

/// An ideal value often hides its own effect, which leaves a fit no slope to follow. It starts from `usual` instead.
template <class Value>
Value unless_ideal(Value value, Value ideal, Value usual) {
  return value == ideal ? usual : value;
}

void add_shared(ConstantList& list, const DeviceSpec& device) {
  constexpr double left_by_refresh = 0.97;
  for (const MemorySpec& tier : device.memory) {
    // Rows of products cannot tell a slow cache from tiles that fetch much, and would leave it slower than the memory.
    const double least = device.units && &tier == cache_of(device) ? std::min(0.5, tier.efficiency) : 0.01;
    list.add(fmt::format("memory.{}.efficiency", tier.name), tier.efficiency, least,
             std::max(left_by_refresh, tier.efficiency));
  }
  list.add("efficiency.tile_bandwidth", device.efficiency.tile_bandwidth, 0.3, 1);
  // On a GPU, what rows show beyond this is the cost of their host. A CPU has to wake its threads for each kernel.
  const Seconds most_overhead = std::max(device.overhead, (device.copy_engines ? 6 : 100) * microsecond);
  list.add("overhead", unless_ideal(device.overhead, Seconds(), 3 * microsecond), 0.5 * microsecond, most_overhead);
  list.add("overlap", unless_ideal(device.overlap, 1.0, 0.5), 0.2, 0.95);
  list.add("cache_reuse", unless_ideal(device.cache_reuse, 0.0, 0.3), 0.02, 1);
  if (device.sustained_clock < 1) list.add("sustained_clock", device.sustained_clock, 0.4, 1);
}

void add_products(ConstantList& list, const DeviceSpec& device) {
  const GemmTuning& gemm = device.gemm;
  list.add("efficiency.gemm", device.efficiency.gemm, 0.005, 1);
  list.add("efficiency.gemm_fp32", device.efficiency.gemm_fp32.value_or(device.efficiency.gemm), 0.005, 1);
  list.add("gemm.narrow", gemm.narrow, 0.5, 1.2);
  list.add("gemm.cast_passes", gemm.cast_passes, 0.01, 6);
  list.add("gemm.cast_overhead", gemm.cast_overhead, 0.1 * microsecond, 25 * microsecond);
  if (!device.units) return;
  list.add("gemm.last_wave", gemm.last_wave, 0.2, 1);
  list.add("gemm.fetched", gemm.fetched, 0.02, 1.5);
  list.add("gemm.epilogue", gemm.epilogue, 0.05, 1.5);
}

void add_attention(ConstantList& list, const DeviceSpec& device) {
  const AttentionTuning& attention = device.attention;
  list.add("efficiency.attention", device.efficiency.attention, 0.002, 1);
  list.add("attention.backward", attention.backward, 0.3, 1.5);
  list.add("attention.narrow", attention.narrow, 0.4, 1.5);
  list.add("attention.softmax_flops", unless_ideal(attention.softmax_flops, 0.0, 20.0), 4, 400);
  if (attention.prefill_copies > 0) {
    list.add("attention.prefill_copies", attention.prefill_copies, 0.02, 1.05);
    list.add("attention.prefill_overhead", attention.prefill_overhead, 0.2 * microsecond, 15 * microsecond);
  }
  if (!device.units) return;
  list.add("attention.fetched", attention.fetched, 0.05, 1.5);
  list.add("attention.block_overhead", attention.block_overhead, 0.3 * microsecond, 20 * microsecond);
  list.add("attention.tail", attention.tail, 0.1, 1);
}

void add_functions(ConstantList& list, const EfficiencySpec& efficiency) {
  for (const VectorFunction function : every<VectorFunction>()) {
    list.add(fmt::format("efficiency.{}", name_of(function)), efficiency.by_function[function].value_or(0.05), 0.0005,
             1);
  }
}

}  // namespace

std::vector<Constant> device_constants(const Reference& device, const Calibration& calibration) {
  const DeviceSpec spec = read_spec(use_of(device), device_section, calibration);
  ConstantList list("devices", device, calibration);
  add_shared(list, spec);
  add_products(list, spec);
  add_attention(list, spec);
  add_functions(list, spec.efficiency);
  return list.take();
}

}  // namespace stepsim

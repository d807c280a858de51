#include <algorithm>
#include <array>
#include <cmath>

#include "sim/core/units.hpp"
#include "sim/kernel/arithmetic.hpp"
#include "sim/kernel/cost.hpp"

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

/// Matrix units load 16 bytes at a time. Rows of another length leave loads of 8, 4 or 2 bytes, and each halving
/// costs the same factor.
double speed_of_alignment(const GemmShape& shape, const GemmTuning& tuning) {
  if (size_of(shape.dtype) > Bytes(2)) return 1;
  const auto rows_are_multiples_of = [&](double elements) {
    return std::fmod(std::round(shape.n), elements) == 0 && std::fmod(std::round(shape.k), elements) == 0;
  };
  const double halvings = rows_are_multiples_of(8)   ? 0
                          : rows_are_multiples_of(4) ? 1
                          : rows_are_multiples_of(2) ? 2
                                                     : 3;
  return std::pow(tuning.unaligned, halvings / 3);
}

FlopRate inner_loop_rate(const GemmShape& shape, const DeviceSpec& device) {
  double efficiency = device.efficiency.gemm;
  if (shape.dtype == Dtype::fp32) efficiency = device.efficiency.gemm_fp32.value_or(efficiency);
  if (size_of(shape.dtype) < Bytes(2)) efficiency *= device.gemm.narrow;
  const double sparse = sparse_speedup_of(shape, device);
  return peak_rate(device.peak, shape.dtype) * (efficiency * sparse * speed_of_alignment(shape, device.gemm));
}

/// Each unit works on one tile of the result at a time.
class Tiling {
 public:
  Tiling(const GemmShape& shape, const DeviceSpec& device, int units, ByteRate memory)
      : shape_(shape),
        device_(device),
        units_(units),
        arithmetic_(inner_loop_rate(shape, device) / units),
        fetch_(cache_bandwidth(device) / units),
        store_(memory / units) {}

  /// Tiles at the edges cost as much as full ones. Small tiles waste less, but fetch more operands for each FLOP.
  [[nodiscard]] Seconds time_with(const Tile& tile) const {
    const GemmTuning& tuning = device_.gemm;
    const double tiles = shape_.batch * std::ceil(shape_.m / tile.m) * std::ceil(shape_.n / tile.n);
    const Seconds step =
        overlapped(Flops(2 * tile.m * tile.n) / arithmetic_,
                   size_of(shape_.dtype) * ((tile.m + tile.n) * tuning.fetched) / fetch_, device_.overlap);
    const Seconds epilogue = size_of(result_type(shape_.dtype)) * (tile.m * tile.n * tuning.epilogue) / store_;
    const auto in_parts = [&](double splits) {
      return (step * (shape_.k / splits) + epilogue) * waves(tiles * splits);
    };
    // Splitting the inner dimension leaves partial sums, which one kernel clears and another adds up.
    return std::min(in_parts(1), in_parts(splits_of(tiles, shape_.k, units_)) + device_.overhead * 2);
  }

 private:
  [[nodiscard]] double waves(double tiles) const {
    return std::lerp(tiles / units_, std::ceil(tiles / units_), device_.gemm.last_wave);
  }

  const GemmShape& shape_;
  const DeviceSpec& device_;
  int units_;
  FlopRate arithmetic_;  ///< Of one unit, as are the two below.
  ByteRate fetch_;
  ByteRate store_;
};

}  // namespace

double sparse_speedup_of(const GemmShape& shape, const DeviceSpec& device) {
  const Dtype type = arithmetic_type(device.peak, shape.dtype).value_or(shape.dtype);
  return shape.structured && pads_operands(type) ? device.sparse_speedup : 1;
}

Seconds gemm_time(const Kernel& kernel, const DeviceSpec& device, ByteRate memory) {
  const GemmShape& shape = kernel.gemm;
  if (shape.zeros > 0 && !shape.structured) {
    // Matrix units cannot skip scattered zeros, so what is left runs on the vector units.
    const Dtype vector_type = arithmetic_type(device.peak, Dtype::fp32).value_or(shape.dtype);
    return kernel.flops * (1 - shape.zeros) / (peak_rate(device.peak, vector_type) * device.efficiency.other);
  }
  const Tile stated{1.0 * shape.tile_m, 1.0 * shape.tile_n};
  if (on_chip(stated, shape.dtype) > device.scratchpad) {
    throw InputError({}, "this tile needs {} on chip, but the device's scratchpad holds {}; use a smaller one",
                     pretty(on_chip(stated, shape.dtype)), pretty(device.scratchpad));
  }
  if (!device.units) return kernel.flops / inner_loop_rate(shape, device);
  const Tiling tiling(shape, device, *device.units, memory);
  if (shape.tile_m > 0) return tiling.time_with(stated);
  const bool pads = pads_operands(shape.dtype);
  const auto time_with = [&](const Tile& tile) {
    return tiling.time_with(pads ? tile : Tile{std::min(tile.m, shape.m), std::min(tile.n, shape.n)});
  };
  Seconds best = time_with(library_tiles.back());
  for (const Tile& tile : library_tiles) {
    if (on_chip(tile, shape.dtype) <= device.scratchpad) best = std::min(best, time_with(tile));
  }
  return best;
}

}  // namespace stepsim

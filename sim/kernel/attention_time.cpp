#include <algorithm>
#include <cmath>

#include "sim/kernel/arithmetic.hpp"
#include "sim/kernel/cost.hpp"

namespace stepsim {
namespace {

constexpr double fewest_rows = 16;  ///< What one matrix instruction takes.

double rounded_up(double value, double multiple) {
  return std::ceil(value / multiple) * multiple;
}

/// How fast this kernel is beside the device's best one for a 16-bit forward pass.
double relative_speed(const AttentionShape& shape, const DeviceSpec& device) {
  double speed = shape.pass == Pass::backward ? device.attention.backward : 1;
  if (size_of(shape.dtype) < Bytes(2)) speed *= device.attention.narrow;
  if (shape.generation != AttentionGeneration::flash3) speed *= device.efficiency.flash2;
  if (shape.generation == AttentionGeneration::flash1) speed *= device.efficiency.flash1;
  return speed;
}

/// What the whole device takes for one pair of a query and a key in a forward pass: two GEMMs on the matrix
/// units, and beside them the softmax on the vector units. `width` is that of a key and a value together.
Seconds time_of_pair(double width, Dtype dtype, const DeviceSpec& device) {
  const Seconds gemms = Flops(2 * width) / (peak_rate(device.peak, dtype) * device.efficiency.attention);
  const Kernel softmax = pointwise_kernel(1, 0, dtype, device.attention.softmax_flops);
  return overlapped(gemms, plain_time(softmax, device.peak), device.overlap);
}

/// Each unit takes a block of queries, and walks along the keys that they see.
struct Blocks {
  double count = 0;
  double rows = 0;       ///< Queries in each, with the padding.
  double most_keys = 0;  ///< That one of them walks along.
  double mean_keys = 0;
};

/// A block's queries share the scratchpad with the keys and values that pass by.
double rows_that_fit(double width, const AttentionShape& shape, const DeviceSpec& device) {
  constexpr double buffers = 1.5;
  const double room = device.scratchpad / (size_of(result_type(shape.dtype)) * (buffers * width));
  return std::min<double>(device.attention.block, std::max(fewest_rows, std::exp2(std::floor(std::log2(room)))));
}

Blocks blocks_of(const AttentionShape& shape, double width, const DeviceSpec& device, int units) {
  const bool pads = pads_operands(shape.dtype);
  const double keys_in_step = pads ? 64 : 1;
  const double most_rows = rows_that_fit(width, shape, device);
  const bool decodes = shape.queries < std::min(shape.keys, most_rows);
  const bool packs = decodes || (device.attention.packs_heads && shape.pass == Pass::forward);
  const double heads_in_block = packs ? shape.heads / shape.kv_heads : 1;
  const double queries = shape.queries * heads_in_block;
  const double pieces = std::ceil(queries / most_rows);
  const double padded_rows = decodes ? std::min(most_rows, rounded_up(queries, fewest_rows)) : most_rows;
  const double rows = pads ? padded_rows : queries / pieces;
  const double count = shape.batch * shape.heads / heads_in_block * pieces;

  // A block walks as far as its last query sees, so a mask saves less than its area.
  const double positions = std::min(rows / heads_in_block, rounded_up(shape.queries, keys_in_step));
  const double seen = std::min(shape.keys, shape.window);
  const double most_keys = rounded_up(std::min(shape.keys, seen + positions - 1), keys_in_step);
  const double unmasked = attended_pairs(shape) / (shape.queries * seen);
  const double mean_keys = std::min(most_keys, most_keys * unmasked + positions / 2);
  const double splits = decodes ? splits_of(count, most_keys, units) : 1;
  return {count * splits, rows, most_keys / splits, mean_keys / splits};
}

Seconds time_in_blocks(const AttentionShape& shape, const DeviceSpec& device, int units) {
  const double width_step = pads_operands(shape.dtype) ? 32 : 1;  // Kernels are built for heads of such widths.
  const AttentionTuning& tuning = device.attention;
  const double width = rounded_up(shape.key_dim, width_step) + rounded_up(shape.value_dim, width_step);
  const Blocks blocks = blocks_of(shape, width, device, units);
  const Seconds fetch = size_of(shape.dtype) * (width * tuning.fetched) / cache_bandwidth(device);
  const Seconds per_key =
      overlapped(time_of_pair(width, shape.dtype, device) * blocks.rows, fetch, device.overlap) * units;
  const auto time_of_block = [&](double keys) {
    return per_key * (keys / relative_speed(shape, device)) + tuning.block_overhead;
  };
  const Seconds longest = time_of_block(blocks.most_keys);
  const double waves = blocks.count / units;
  // Units take the next block as they come free, so some idle while the last blocks finish.
  const Seconds balanced = time_of_block(blocks.mean_keys) * waves + longest * (tuning.tail * std::min(1.0, waves));
  return std::clamp(balanced, longest, longest * std::ceil(waves));
}

}  // namespace

Seconds attention_time(const Kernel& kernel, const DeviceSpec& device) {
  AttentionShape shape = kernel.attention;
  // A kernel may hold only a part of its shape's work: one round of a ring has 1/c of the queries and of the keys.
  const double part = std::sqrt(kernel.flops / attention_kernel(shape).flops);
  for (double* length : {&shape.queries, &shape.keys, &shape.window}) *length *= part;
  if (device.units) return time_in_blocks(shape, device, *device.units) * forward_passes_in(shape.pass);
  const double pairs = shape.batch * shape.heads * attended_pairs(shape) * forward_passes_in(shape.pass);
  return time_of_pair(shape.key_dim + shape.value_dim, shape.dtype, device) * (pairs / relative_speed(shape, device));
}

}  // namespace stepsim

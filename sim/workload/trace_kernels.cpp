#include "sim/workload/trace_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "sim/kernel/cost.hpp"
#include "sim/system/node.hpp"

namespace stepsim {
namespace {

/// A usual shape of its kind, whose work doubles with each `size`.
Kernel stand_in(const TracedKernel& kernel, int size) {
  const double work = std::exp2(size);
  if (kernel.work == TracedWork::memory) return pointwise_kernel(1024 * work, 2, Dtype::fp32, 0);
  if (kernel.work == TracedWork::product) {
    const auto side = [&](int turn) { return 64 * std::exp2((size + turn) / 3); };
    return gemm_kernel({.m = side(2), .n = side(1), .k = side(0), .dtype = kernel.dtype});
  }
  const double tokens = std::min(2048.0, 128 * std::exp2(size / 4));
  const double heads = work * (128 / tokens) * (128 / tokens);
  return attention_kernel({1, heads, heads, tokens, tokens, 128, 128, unlimited, false, kernel.dtype});
}

}  // namespace

Seconds time_alone(const Kernel& kernel, const DeviceSpec& device) {
  const int main = main_memory(device);
  return cost_on_device(kernel, device, main == none ? Feed() : feed_of(device.memory[main])).time;
}

Kernel shape_of(const TracedKernel& kernel, const DeviceSpec* traced_device) {
  if (kernel.time == Seconds(0)) return {.flops = kernel.flops, .bytes = kernel.bytes};
  if (traced_device == nullptr) return timed_kernel(kernel.time);
  if (const auto& product = kernel.product)
    return gemm_kernel({product->batch, product->m, product->n, product->k, kernel.dtype});
  if (const auto& shape = kernel.attention) {
    return attention_kernel({shape->batch, shape->heads, shape->kv_heads, shape->queries, shape->keys, shape->head_dim,
                             shape->head_dim, unlimited, shape->causal, kernel.dtype, shape->pass});
  }
  constexpr int largest_size = 30;
  int size = 0;
  while (size < largest_size && time_alone(stand_in(kernel, size + 1), *traced_device) <= kernel.time) ++size;
  return stand_in(kernel, size);
}

}  // namespace stepsim

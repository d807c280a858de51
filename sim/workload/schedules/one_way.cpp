#include <algorithm>

#include "sim/workload/schedules/orders.hpp"

namespace stepsim {
namespace {

/// Micro-batches go through the chunks in groups: forward from the first chunk, backward from the last.
std::vector<Slot> after_warm_up(const PipelineShape& shape, int warm_up, int group) {
  const int passes = shape.micro_batches * shape.chunks;
  warm_up = std::min(warm_up, passes);
  const auto chunk_of = [&](int pass) { return pass / group % shape.chunks; };
  std::vector<Slot> slots;
  for (int pass = 0; pass < passes + warm_up; ++pass) {
    if (pass < passes) slots.push_back({Slot::forward, chunk_of(pass)});
    if (pass >= warm_up) slots.push_back({Slot::backward, shape.chunks - 1 - chunk_of(pass - warm_up)});
  }
  return slots;
}

}  // namespace

std::vector<Slot> one_forward_one_backward(const PipelineShape& shape, int rank) {
  return after_warm_up(shape, shape.ranks - 1 - rank, 1);
}

std::vector<Slot> gpipe(const PipelineShape& shape, int /*rank*/) {
  return after_warm_up(shape, shape.micro_batches, 1);
}

/// Narayanan et al., 2021. A group is as many micro-batches as there are ranks, or the next number that divides them.
std::vector<Slot> interleaved(const PipelineShape& shape, int rank) {
  if (shape.chunks == 1) return one_forward_one_backward(shape, rank);
  int group = std::min(shape.ranks, shape.micro_batches);
  while (shape.micro_batches % group != 0) ++group;
  return after_warm_up(shape, 2 * (shape.ranks - 1 - rank) + (shape.chunks - 1) * group, group);
}

}  // namespace stepsim

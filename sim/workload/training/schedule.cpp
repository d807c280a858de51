#include "sim/workload/training/schedule.hpp"

#include "sim/workload/schedules/orders.hpp"

namespace stepsim {
namespace {

std::string_view any_shape(const PipelineShape& /*shape*/) {
  return {};
}

}  // namespace

std::string_view needs_one_chunk(const PipelineShape& shape) {
  return shape.chunks == 1 ? ""
                           : "it has one chunk on each rank; remove 'virtual_stages', or use 'schedule: interleaved'";
}

const std::vector<Schedule>& schedules() {
  static const std::vector<Schedule> table{
      {"1f1b", one_forward_one_backward, needs_one_chunk},
      {"gpipe", gpipe, needs_one_chunk},
      {"interleaved", interleaved, any_shape},
      {"zero-bubble", zero_bubble, needs_one_chunk},
      {"dualpipe", dualpipe, dualpipe_obstacle, true},
  };
  return table;
}

}  // namespace stepsim

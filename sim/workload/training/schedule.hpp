#pragma once

#include <string_view>
#include <vector>

#include "sim/scenario/training_spec.hpp"

namespace stepsim {

struct PipelineShape {
  int ranks = 1;
  int chunks = 1;  ///< `virtual_stages`.
  int micro_batches = 1;
};

/// One micro-batch's pass through one of a rank's chunks of layers. Each chunk takes its micro-batches in order.
struct Slot {
  enum Kind : std::uint8_t {
    forward,
    backward,
    input_gradient,   ///< A backward pass that leaves its weight gradient for later.
    weight_gradient,  ///< The oldest one that the chunk has left.
  };
  Kind kind = forward;
  int chunk = 0;
  bool beside_next = false;  ///< It runs at the same time as the slot that follows.
};

/// In what order a rank works.
struct Schedule {
  std::string_view name;
  std::vector<Slot> (*slots)(const PipelineShape&, int rank);
  /// Why it cannot run this shape; empty if it can.
  std::string_view (*obstacle)(const PipelineShape&);
  /// Half the micro-batches enter at each end, so rank r has stage r as chunk 0 and stage p - 1 - r as chunk 1.
  /// Otherwise its chunk j is stage jp + r.
  bool two_way = false;

  [[nodiscard]] bool takes_chunks() const { return obstacle({.ranks = 2, .chunks = 2, .micro_batches = 4}).empty(); }
};

const std::vector<Schedule>& schedules();

}  // namespace stepsim

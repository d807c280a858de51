#pragma once

#include <array>
#include <vector>

#include "sim/study/plan/rehearsal.hpp"
#include "sim/workload/training/schedule.hpp"

namespace stepsim {

/// Only a schedule that splits its backward passes has the last two.
inline constexpr std::array slot_kinds{Slot::forward, Slot::backward, Slot::input_gradient, Slot::weight_gradient};

/// What the passes through one chunk of layers cost. Weights are gathered in the first and gradients reduced in the
/// last.
struct ChunkCosts {
  enum Turn : std::uint8_t { first, between, last };

  int stage = 0;
  std::array<bool, 2> exchanges_gradients{};                       ///< With the stage before, and with the one after.
  std::array<std::array<PieceCost, 3>, slot_kinds.size()> passes;  ///< By the kind of slot, and by turn.
  std::array<PieceCost, 2> receiving;  ///< Before a forward pass, and before a backward one.
  std::array<PieceCost, 2> sending;    ///< After them.
};

struct RankCosts {
  std::vector<ChunkCosts> chunks;
  PieceCost update;
};

/// The earliest end of a step in which each rank takes its slots in order, and waits only for its neighbours.
Seconds earliest_end(const Schedule& schedule, const PipelineShape& shape, const std::vector<RankCosts>& ranks);

}  // namespace stepsim

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/scenario/scenario.hpp"
#include "sim/study/study.hpp"

namespace stepsim {

/// A scenario's devices, and the figures in it that hold for those devices alone. Each is a digest, to compare by.
struct Premises {
  std::uint64_t device = 0;        ///< Its peaks and its memories.
  std::uint64_t device_speed = 0;  ///< The same without the capacities.
  std::optional<std::uint64_t> prices;
  std::optional<std::uint64_t> kernel_times;  ///< Of plain layers, timed ops, and traces without `traced_on`.
  StatedTimes stated = StatedTimes::none;
};

Premises premises_of(const Scenario& scenario);

/// Marks each run that has the kernel times of an earlier one on another device, and likewise the prices, unless it is
/// the study's own settings that made it. `premises` has an entry for each run, which is empty where they are unknown.
void mark_shared_premises(std::vector<StudyRun>& runs, const std::vector<std::optional<Premises>>& premises);

/// Once a run has its figures: takes away a cost that lacks a price, and warns of what it is marked with.
void qualify_figures(StudyRun& run);

}  // namespace stepsim

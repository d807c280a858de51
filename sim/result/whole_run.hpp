#pragma once

#include "sim/result/energy.hpp"

namespace stepsim {

/// What the steps and the checkpoints of a job take while nothing fails.
struct Pace {
  int every = 0;  ///< Steps between checkpoints; zero without any.
  Seconds step;   ///< That no checkpoint disturbs.
  Seconds stall;  ///< What a checkpoint adds to the steps.
  Seconds write;  ///< In the background; zero where writes block.
  /// Of `every` steps and their checkpoint, if that need not wait for the last write. It is less than their sum where
  /// a loader catches up during the stall.
  Seconds period;
  Joules energy_above_idle;  ///< In a step.

  /// As if each step took so much longer, and drew so much more.
  void add_to_step(Seconds time, Joules energy);
};

/// From measured steps. Only if these are whole periods does it tell what a checkpoint costs.
Pace pace_of(const JobResult& result, int every, Seconds write, const EnergyModel& energy);

/// Carries a pace over to the whole budget. After a failure, the checkpoint takes `read_back` to read.
WholeRun project_whole_run(const WholeRunSpec& spec, const StepWork& work, int nodes, const Pace& pace,
                           Seconds read_back, const EnergyModel& energy);

}  // namespace stepsim

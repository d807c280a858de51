#pragma once

#include "sim/workload/stage_writer.hpp"

namespace stepsim {

/// The start of a step: this rank's share of the batch is fetched, or taken from the loader, and copied to the device.
void add_input(const InputSpec& input, double samples, StageWriter& writer);

/// The end of a step that has a checkpoint, for a rank that saves `bytes`.
void add_checkpoint(const CheckpointSpec& checkpoint, Bytes bytes, StageWriter& writer);

/// How many steps to run. What `run` leaves out is chosen so that the measured steps are in a steady state.
StepPlan plan_steps(const TrainingSpec& spec, const RunSpec& run);

}  // namespace stepsim

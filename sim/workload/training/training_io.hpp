#pragma once

#include "sim/workload/stage_writer.hpp"

namespace stepsim {

/// The start of a step: this rank's share of the batch is fetched, or taken from the loader, and copied to the device.
void add_input(const InputSpec& input, double samples, StageWriter& writer);

/// What one rank saves.
struct CheckpointShare {
  Bytes bytes;
  Bytes outside_host;  ///< The part that is not offloaded to its host, and so must be copied there first.
};

/// The end of a step that has a checkpoint.
void add_checkpoint(const CheckpointSpec& checkpoint, const CheckpointShare& share, StageWriter& writer);

/// How many steps to run. What `run` leaves out is chosen so that the measured steps are in a steady state.
StepPlan plan_steps(const TrainingSpec& spec, const RunSpec& run);

}  // namespace stepsim

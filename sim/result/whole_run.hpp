#pragma once

#include "sim/result/energy.hpp"

namespace stepsim {

/// What checkpoints cost a job, beside the steps that it simulated.
struct CheckpointTimes {
  int every = 0;  ///< Zero without checkpoints.
  Seconds write;  ///< In the background; zero where writes block.
  Seconds read_back;
};

/// Carries the measured steps over to the whole budget.
WholeRun project_whole_run(const WholeRunSpec& spec, const JobResult& result, int nodes,
                           const CheckpointTimes& checkpoints, const EnergyModel& energy);

}  // namespace stepsim

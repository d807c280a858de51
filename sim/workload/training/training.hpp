#pragma once

#include "sim/workload/job.hpp"

namespace stepsim {

/// Fills in a job that has its spec and the devices on offer.
void build_training(Job& job, const TrainingSpec& spec, const JobContext& context);

/// A job on the same devices, whose one step reads the checkpoint back.
Job restart_of(const Job& job, const TrainingSpec& spec, const JobContext& context);

}  // namespace stepsim

#pragma once

#include "sim/import/jobs/megatron_flags.hpp"
#include "sim/import/jobs/training_job.hpp"

namespace stepsim {

/// Sets the keys of the job's `model` from the command's flags.
void read_megatron_model(const ImportRequest& request, MegatronLaunch& launch, TrainingJob& job, Imported& imported);

}  // namespace stepsim

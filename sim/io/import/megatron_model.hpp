#pragma once

#include "sim/io/import/megatron_flags.hpp"
#include "sim/io/import/training_job.hpp"

namespace stepsim {

/// Sets the keys of the job's `model` from the command's flags.
void read_megatron_model(const ImportRequest& request, MegatronLaunch& launch, TrainingJob& job, Imported& imported);

}  // namespace stepsim

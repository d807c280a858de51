#pragma once

#include "sim/workload/job.hpp"

namespace stepsim {

/// Fills in a job that has its spec and the devices on offer. Each replica serves one batch.
void build_inference(Job& job, const InferenceSpec& spec, const JobContext& context);

}  // namespace stepsim

#pragma once

#include "sim/workload/job.hpp"

namespace stepsim {

/// Fills in a job that has its spec and devices from the spec's `ops`.
void build_op_list(Job& job, const JobContext& context);

}  // namespace stepsim

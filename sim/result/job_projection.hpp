#pragma once

#include "sim/result/job_result.hpp"

namespace stepsim {

/// Adds the whole run to the result of a job that asks for one. It simulates what the job's measured steps do not
/// show: the read of a checkpoint and, if `run` chose those steps, whole periods in a steady state.
void add_whole_run(const FinishedRun& run, int job, const JobContext& context, const RunControl& control,
                   JobResult& result);

}  // namespace stepsim

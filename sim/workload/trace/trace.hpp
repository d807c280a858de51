#pragma once

#include "sim/workload/job.hpp"

namespace stepsim {

/// Turns a trace into programs for the devices that the job was offered, and keeps those that it needs.
void build_trace(Job& job, const TraceSpec& spec, const JobContext& context);

}  // namespace stepsim

#pragma once

#include "sim/result/job_result.hpp"

namespace stepsim {

/// Adds what each link, each level and each flow carried over the whole run, and finds the busiest link.
void add_link_use(const FinishedRun& run, Result& result);

}  // namespace stepsim

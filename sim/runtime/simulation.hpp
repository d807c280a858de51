#pragma once

#include <span>

#include "sim/runtime/tasks.hpp"
#include "sim/runtime/timeline.hpp"

namespace stepsim {

/// Runs the jobs until each has been measured, and then lets the flows and the checkpoints' writes end.
RunTotals run_jobs(std::span<const Job> jobs, const Folding& folding, const Tasks& tasks, const RunSpec& run,
                   StepObserver& observer, const RunControl& control);

/// The same, but where `run` leaves the number of steps open and a loader had not settled, it lengthens that job's
/// steps and runs them all again.
RunTotals run_until_steady(std::span<Job> jobs, const Folding& folding, const Tasks& tasks, const RunSpec& run,
                           StepObserver& observer, const RunControl& control);

}  // namespace stepsim

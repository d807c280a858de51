#pragma once

#include "sim/runtime/simulation.hpp"

namespace stepsim {

/// Runs the jobs as `run_jobs` does. Where `run` leaves the number of steps open and a loader had not settled, it
/// lengthens that job's steps and runs them all again.
RunTotals run_until_steady(std::span<Job> jobs, const Folding& folding, const Tasks& tasks, const RunSpec& run,
                           StepObserver& observer, const RunControl& control);

}  // namespace stepsim

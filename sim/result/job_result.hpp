#pragma once

#include "sim/result/recorder.hpp"
#include "sim/runtime/tasks.hpp"

namespace stepsim {

/// All that a finished run consists of.
struct FinishedRun {
  const System& system;
  std::span<const Job> jobs;
  const Folding& folding;
  const Tasks& tasks;
  const RunTotals& totals;
};

JobResult summarise_job(const FinishedRun& run, int job, JobRecording recording);

/// Flows alone are one step of `transfer`.
JobResult summarise_flows(const FinishedRun& run);

}  // namespace stepsim

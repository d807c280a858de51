#pragma once

#include <vector>

#include "sim/scenario/trace.hpp"
#include "sim/workload/job.hpp"

namespace stepsim {

/// How a replayed rank gets its batches. Its workers together are one queue, which delivers them one after another.
struct BatchPlan {
  struct Batch {
    Seconds by_workers;
    Seconds by_host;  ///< Which the launching thread spends once the workers have delivered.
  };

  std::vector<Batch> list;
  int ahead = 0;  ///< How many the workers may have in hand. Zero if there are no workers to simulate.
  /// What the workers need for as many batches in a steady state. The steps end no sooner, or they would live off
  /// batches that were made before the first, and leave none for those after the last.
  Seconds steady_time;
};

BatchPlan plan_batches(const TraceSpec& spec, const RankTrace& rank, const Job& job, const JobContext& context);

}  // namespace stepsim

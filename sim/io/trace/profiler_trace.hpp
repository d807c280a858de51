#pragma once

#include <vector>

#include "sim/io/trace/profiler_events.hpp"

namespace stepsim {

/// One file of a profiler trace, turned from instants into dependencies.
struct ProfiledRank {
  Position position;
  /// Its only rank, and what the file says of the job.
  Trace trace;
  bool states_rank = false;
  std::vector<std::int64_t> step_numbers;
  /// When each collective ended, counted from the first step's begin. They are what ranks have in common.
  std::vector<Seconds> meetings;
  Doubts doubts;
};

/// `place` is the rank and `files` the size of the job, unless the trace states them.
ProfiledRank read_profiled_rank(TraceBytes& bytes, int place, int files);

/// Throws unless they are ranks of one job, with the same steps.
Trace join_profiled_ranks(std::vector<ProfiledRank> ranks);

}  // namespace stepsim

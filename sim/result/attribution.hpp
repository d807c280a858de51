#pragma once

#include "sim/runtime/timeline.hpp"
#include "sim/workload/job.hpp"

namespace stepsim {

/// Where one rank's step went.
struct Attribution {
  EnumArray<Term, Time> exposed;  ///< These add up to the step, to the picosecond.
  EnumArray<Term, Time> busy;     ///< How long any such work ran, hidden or not.
  EnumArray<Axis, Time> exposed_by_axis;
  EnumArray<Axis, Time> busy_by_axis;
  Time core_time;  ///< Of the host's cores, summed.
};

/// Attributes each instant at which no kernel ran to what the rank was waiting for.
Attribution attribute_step(const Job& job, const Program& program, const RankTimeline& timeline, Time begin, Time end);

}  // namespace stepsim

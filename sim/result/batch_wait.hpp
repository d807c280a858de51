#pragma once

#include <algorithm>

#include "sim/runtime/timeline.hpp"

namespace stepsim {

/// The part of a wait for a prefetched batch that goes to the host; the rest goes to load. It is split as the batch's
/// own time was, or slow storage would hide behind the stage that comes last.
inline Time host_part_of_batch_wait(const RankTimeline& timeline, Time wait) {
  const Seconds whole = (timeline.batch_load + timeline.batch_host).seconds();
  return whole > Seconds(0) ? std::min(wait, Time(wait.seconds() * (timeline.batch_host.seconds() / whole))) : Time();
}

}  // namespace stepsim

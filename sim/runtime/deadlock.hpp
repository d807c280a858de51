#pragma once

#include <span>

#include "sim/runtime/rank_run.hpp"

namespace stepsim {

/// Throws a CannotRun that says who waits for whom, for a job in which nothing runs although its step has not ended.
[[noreturn]] void report_deadlock(int job, std::span<const Job> jobs, const Folding& folding, const Tasks& tasks,
                                  std::span<const RankRun> ranks);

}  // namespace stepsim

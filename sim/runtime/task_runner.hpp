#pragma once

#include <cstdint>
#include <vector>

#include "sim/core/random.hpp"
#include "sim/runtime/tasks.hpp"

namespace stepsim {

/// What an activity was, as its token says.
enum class TaskKind : std::uint8_t {
  launch,  ///< The wait for an op's launch; `owner` is the class, and `item` the op.
  op,
  phase,   ///< `owner` is an exchange's tasks, and `item` the occurrence.
  worker,  ///< A worker's own time for a batch; `item` is the worker.
  loader_stage,
  write,
  next_flow,
  flow,
};

/// Starts tasks on the engine, with their jitter, and keeps count of what runs and what has been moved.
class TaskRunner {
 public:
  TaskRunner(const Folding& folding, int jobs, std::uint64_t seed)
      : engine_(folding.quotient.capacities), seed_(seed), moved_(folding.quotient.patterns.size()), running_(jobs) {}

  /// `draw` tells this start from every other that the same owner makes of the same item.
  ActivityId start(const Task& task, int job, TaskKind kind, int owner, int item, std::int64_t draw = 0,
                   double time_scale = 1) {
    if (job != none) ++running_[job];
    if (task.pattern != none) moved_[task.pattern] += task.payload;
    const Token token{static_cast<int>(kind), owner, item};
    if (task.jitter == 0 && time_scale == 1) return engine_.start(task.activity, token);
    const double factor = time_scale * jitter(task.jitter, kind, owner, item, draw);
    Activity varied = task.activity;
    varied.delay = Time(varied.delay.seconds() * factor);
    varied.work *= factor;
    return engine_.start(varied, token);
  }

  [[nodiscard]] double jitter(double spread, TaskKind kind, int owner, int item, std::int64_t draw) const {
    return spread == 0 ? 1 : Random(digest_of(seed_, kind, owner, item, draw)).factor(spread);
  }

  void note_end(int job) { --running_[job]; }
  [[nodiscard]] bool is_idle(int job) const { return running_[job] == 0; }

  Engine& engine() { return engine_; }
  [[nodiscard]] const Engine& engine() const { return engine_; }
  [[nodiscard]] Time now() const { return engine_.now(); }
  std::vector<Bytes>& moved() { return moved_; }

 private:
  Engine engine_;
  std::uint64_t seed_;
  std::vector<Bytes> moved_;
  std::vector<int> running_;
};

}  // namespace stepsim

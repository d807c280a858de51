#pragma once

#include "sim/core/digest.hpp"
#include "sim/runtime/rank_run.hpp"
#include "sim/runtime/task_runner.hpp"

namespace stepsim {

/// Writes the checkpoints of one class of ranks while its steps go on.
/// Functions that return an op return one that may now end, or `none`.
class CheckpointWriter {
 public:
  CheckpointWriter(int job, int rank_class, RankRun& rank, TaskRunner& runner)
      : job_(job), rank_class_(rank_class), rank_(rank), runner_(runner) {}

  void start_write(int transfer);
  OpId await_write(OpId op);
  OpId end_write();

  /// Notes the write that is still running, as far as it has come.
  void close_span();
  /// All that decides how it will go on from now.
  void describe_state(Digest& state) const;

  [[nodiscard]] Time longest_write() const { return longest_write_; }

 private:
  int job_;
  int rank_class_;
  RankRun& rank_;
  TaskRunner& runner_;
  ActivityId write_ = none;
  Time began_;
  Time noted_;  ///< The spans so far reach to here.
  OpId waiting_ = none;
  Time longest_write_;
  std::int64_t writes_ = 0;
};

}  // namespace stepsim

#pragma once

#include <deque>
#include <vector>

#include "sim/core/digest.hpp"
#include "sim/runtime/rank_run.hpp"
#include "sim/runtime/starter.hpp"

namespace stepsim {

/// What a class of ranks keeps running from one step to the next: its loader, and the write of a checkpoint.
/// Functions that return an op return one that may now end, or `none`.
class Background {
 public:
  Background(int job, int rank_class, RankRun& rank, Starter& starter);

  OpId take_batch(OpId op);
  OpId end_worker_stage(int worker);

  void start_write(int transfer);
  OpId await_write(OpId op);
  OpId end_write();

  /// Notes the work that is still running, as far as it has come.
  void close_spans();
  /// All that decides how it will go on from now.
  void describe_state(Digest& state) const;

  [[nodiscard]] Time longest_write() const { return longest_write_; }

 private:
  struct Running {
    ActivityId activity = none;
    Term term = Term::load;
    Time began;
    Time noted;  ///< The spans so far reach to here.
  };
  struct Batch {
    Time load;
    Time host;
  };
  struct Worker {
    Running stage;
    Time load;
    std::deque<Batch> finished;
  };

  Running start(const Task& task, Term term, Errand errand, int item);
  Time finish(Running& running, int worker);
  void note_span(Running& running, int worker);
  void begin_batch(int worker);
  void begin_preprocessing(int worker);
  void describe(const Running& running, Digest& state) const;

  int job_;
  int rank_class_;
  RankRun& rank_;
  Starter& starter_;
  Loader loader_;
  std::vector<Worker> workers_;
  int next_worker_ = 0;  ///< Batches are dealt round the workers, and taken in that order.
  OpId waiting_for_batch_ = none;
  Running write_;
  OpId waiting_for_write_ = none;
  Time longest_write_;
  std::int64_t starts_ = 0;
};

}  // namespace stepsim

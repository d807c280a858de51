#pragma once

#include <array>
#include <deque>
#include <vector>

#include "sim/core/digest.hpp"
#include "sim/runtime/rank_run.hpp"
#include "sim/runtime/task_runner.hpp"

namespace stepsim {

/// The data loader of one class of ranks, with workers that have drifted apart.
///
/// At any instant some such workers read while others preprocess, so the store and the cores work side by side.
/// Workers that each read and then preprocessed would never get there: with equal times they stay in lock-step, and
/// the ranks of a class must. So a batch is ready once three things have happened, in any order:
/// - its worker has spent on it the time that it takes alone;
/// - the read stage has moved its bytes;
/// - the preprocessing stage has done its work on the cores.
/// A stage serves its batches first come, first served. The long-run pace is thus that of the workers or of the
/// fullest resource, whichever is slower.
///
/// Functions that return an op return one that may now end, or `none`.
class LoaderRun {
 public:
  LoaderRun(int job, int rank_class, RankRun& rank, TaskRunner& runner);

  OpId take_batch(OpId op);
  /// These two answer `TaskKind::worker` and `TaskKind::loader_stage`.
  OpId end_own_time(int worker) { return end_part(worker); }
  OpId end_service(int stage);

  /// Notes the work that is still running, as far as it has come.
  void close_spans();
  /// All that decides how it will go on from now.
  void describe_state(Digest& state) const;
  /// The batches that it has made and the steps have not taken, with the fractions of those in progress.
  [[nodiscard]] double backlog() const;

 private:
  enum StageName : std::uint8_t { read, preprocess };

  /// One stage's part of a batch.
  struct Part {
    double work = 0;
    Time alone;
    Time late;  ///< By how much the stage outlasted the worker's own time.
  };
  struct Batch {
    Time load;
    Time host;
  };
  struct Worker {
    std::array<Part, 2> parts;  ///< Of the batch in progress, by stage.
    int awaited = 0;            ///< Of the three things that make it ready; zero if there is no such batch.
    Time began;
    Time read_ends;  ///< Where its span turns from reading to preprocessing.
    Time noted;      ///< The spans so far reach to here.
    std::deque<Batch> finished;

    [[nodiscard]] Time alone() const { return parts[read].alone + parts[preprocess].alone; }
  };
  struct Stage {
    Task task;
    std::deque<int> queue;  ///< Of workers. The first is being served.
    ActivityId service = none;
    double service_work = 0;
    std::vector<Demand> demands;  ///< What the service points to.
  };

  void begin_batch(int worker, Time delay = {});
  [[nodiscard]] double workers_in(int stage, const Worker& worker) const;
  void serve(int stage, Time delay = {});
  void serve_idle_stages();
  OpId end_part(int worker);
  void finish_batch(int worker);
  void note_spans(int worker);

  int job_;
  int rank_class_;
  RankRun& rank_;
  TaskRunner& runner_;
  Loader loader_;
  std::array<Stage, 2> stages_;
  std::vector<Worker> workers_;
  int busy_workers_ = 0;
  int next_worker_ = 0;  ///< Batches are dealt round the workers, and taken in that order.
  OpId waiting_ = none;
  std::array<Time, 2> waits_;  ///< By stage: what the last batch lost to others.
  std::int64_t batches_ = 0;
};

}  // namespace stepsim

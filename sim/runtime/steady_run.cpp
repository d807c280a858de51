#include <algorithm>

#include "sim/runtime/simulation.hpp"

namespace stepsim {
namespace {

/// Steps that live off the loader's backlog are faster than any that can last, so that may be no more than rounding.
constexpr double most_drawn_in_step = 1e-6;
/// Batches that go into the backlog make the steps slower by at most their share.
constexpr double most_added_in_step = 0.01;

bool has_settled(const StepPlan& steps, const BacklogChange& change) {
  return change.drawn <= most_drawn_in_step * steps.measured && change.added <= most_added_in_step * steps.measured;
}

int largest_backlog(const Job& job) {
  int backlog = 0;
  for (const Program& program : job.programs) {
    if (program.loader) backlog = std::max(backlog, program.loader->workers * program.loader->prefetch);
  }
  return backlog;
}

/// Both parts grow by whole periods. Returns false if that would pass the limit.
bool lengthen(Job& job) {
  constexpr int growth = 4;
  StepPlan& steps = job.steps;
  const bool outweighs_backlog = steps.measured * most_added_in_step >= largest_backlog(job);
  const int measured = outweighs_backlog ? steps.measured : growth * steps.measured;
  if (steps.warmup + 2 * measured > limits::steps) return false;
  steps.warmup += measured;
  steps.measured = measured;
  return true;
}

}  // namespace

RunTotals run_until_steady(std::span<Job> jobs, const Folding& folding, const Tasks& tasks, const RunSpec& run,
                           StepObserver& observer, const RunControl& control) {
  // Under jitter the backlog wanders for ever.
  constexpr int most_reruns = 3;
  for (int reruns = run.steps || run.warmup || run.jitter.any() ? 0 : most_reruns;; --reruns) {
    RunTotals totals = run_jobs(jobs, folding, tasks, run, observer, control);
    bool again = false;
    for (int job = 0; job < count_of(jobs) && reruns > 0; ++job) {
      if (!has_settled(jobs[job].steps, totals.backlog_changes[job]) && lengthen(jobs[job])) again = true;
    }
    if (!again) return totals;
    observer.on_rerun();
  }
}

}  // namespace stepsim

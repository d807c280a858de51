#include "sim/result/whole_run.hpp"

#include <algorithm>
#include <cmath>

namespace stepsim {
namespace {

/// How long a stretch of work takes on average if failures come at random, and each sends it back to its beginning
/// after a `setback`: M exp(R / M) (exp(T / M) - 1) (Daly, 2006).
Seconds with_failures(Seconds stretch, Seconds mtbf, Seconds setback) {
  return mtbf.limited() ? mtbf * (std::exp(setback / mtbf) * std::expm1(stretch / mtbf)) : stretch;
}

/// A step without a checkpoint, and the stall that a checkpoint adds.
std::pair<Seconds, Seconds> step_and_stall(const JobResult& result) {
  Seconds plain;
  Seconds stall;
  double plain_steps = 0;
  for (const int index : result.record_of_step) {
    const StepRecord& record = result.records[index];
    if (record.has_checkpoint) continue;
    plain += record.duration.seconds();
    ++plain_steps;
  }
  for (const StepRecord& record : result.records) stall = std::max(stall, record.checkpoint_stall.seconds());
  return {plain_steps > 0 ? plain / plain_steps : result.step_time - result.charges.exposed[Term::save], stall};
}

double steps_in_budget(const WholeRunSpec& spec, const StepYield& yield) {
  if (spec.samples) return std::ceil(*spec.samples / yield.samples);
  if (!spec.tokens || yield.tokens == 0) {
    throw InputError(spec.at(), "give the budget as 'samples' or, for a transformer, as 'tokens'");
  }
  return std::ceil(*spec.tokens / yield.tokens);
}

}  // namespace

WholeRun project_whole_run(const WholeRunSpec& spec, const JobResult& result, int nodes,
                           const CheckpointTimes& checkpoints, const EnergyModel& energy) {
  const auto [step, stall] = step_and_stall(result);
  const Seconds mtbf = spec.node_mtbf / nodes;
  WholeRun run{.steps = steps_in_budget(spec, result.yield.value_or(StepYield())),
               .restart = spec.restart + checkpoints.read_back};
  // A checkpoint protects nothing until it is written, so a failure also loses the work done meanwhile.
  const Seconds setback = run.restart + checkpoints.write;
  const double period = checkpoints.every > 0 ? std::min<double>(checkpoints.every, run.steps) : run.steps;
  run.duration = with_failures(result.step_time * period, mtbf, setback) * (run.steps / period);
  run.goodput = run.duration > Seconds(0) ? step * run.steps / run.duration : 1;
  run.failures = run.duration / mtbf;

  if (checkpoints.every > 0 && mtbf.limited()) {
    run.best_goodput = 0;
    for (int every = 1; every <= std::min<double>(run.steps, limits::steps); every += 1 + every / 100) {
      // The next checkpoint waits for the last one's write.
      const Seconds cycle = std::max(step * every, checkpoints.write) + stall;
      if (const double goodput = step * every / with_failures(cycle, mtbf, setback); goodput > run.best_goodput) {
        run.best_goodput = goodput;
        run.best_interval = every;
      }
    }
  }
  if (!run.duration.limited() || result.step_time == Seconds(0)) return run;
  // Lost work draws as much as kept work; a restart leaves the hardware idle.
  const Seconds restarting = std::min(run.duration, run.restart * run.failures);
  run.energy_j =
      result.energy_per_step_j * ((run.duration - restarting) / result.step_time) + energy.idle_joules(restarting);
  run.cost = energy.cost(run.duration, run.energy_j);
  return run;
}

}  // namespace stepsim

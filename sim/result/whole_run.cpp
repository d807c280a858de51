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

/// A step that no checkpoint disturbs, and the time that a checkpoint adds: its own stall, and what its write in the
/// background takes from the steps that follow.
std::pair<Seconds, Seconds> step_and_stall(const JobResult& result) {
  struct Steps {
    Seconds time;
    double count = 0;
  } undisturbed, beside_write, with_checkpoint;
  const auto saves = [](const Charges& charges) { return charges.busy[Term::save] > Time(); };
  for (const int index : result.record_of_step) {
    const StepRecord& record = result.records[index];
    Steps& steps = record.has_checkpoint                        ? with_checkpoint
                   : std::ranges::any_of(record.classes, saves) ? beside_write
                                                                : undisturbed;
    steps.time += record.duration.seconds();
    ++steps.count;
  }
  Seconds stall;
  for (const StepRecord& record : result.records) stall = std::max(stall, record.checkpoint_stall.seconds());
  const Steps& plain = undisturbed.count > 0 ? undisturbed : beside_write;
  const Seconds without_saving = result.step_time - result.charges.exposed[Term::save];
  if (plain.count == 0) return {without_saving, stall};
  const Seconds step = std::min(plain.time / plain.count, undisturbed.count > 0 ? result.step_time : without_saving);
  const Seconds slowed = undisturbed.count > 0 ? beside_write.time - step * beside_write.count : Seconds(0);
  return {step, stall + std::max(Seconds(0), slowed) / std::max(1.0, with_checkpoint.count)};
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
  // The measured steps may hold only the first checkpoint, which has no earlier write to wait for.
  const Seconds with_checkpoint = std::max(result.step_time * period, checkpoints.write + stall);
  const bool ends_before_checkpoint = checkpoints.every > run.steps;
  const Seconds of_period = ends_before_checkpoint ? step * period : with_checkpoint;
  run.duration = with_failures(of_period, mtbf, setback) * (run.steps / period);
  run.goodput = run.duration > Seconds(0) ? step * run.steps / run.duration : 1;
  run.failures = run.duration / mtbf;

  if (mtbf.limited() && std::ranges::any_of(result.records, &StepRecord::has_checkpoint)) {
    run.best_goodput = ends_before_checkpoint ? run.goodput : 0;
    for (int every = 1; every <= std::min<double>(run.steps, limits::steps); every += 1 + every / 100) {
      // The next checkpoint waits for the last one's write.
      const Seconds cycle = std::max(step * every, checkpoints.write) + stall;
      if (const double goodput = step * every / with_failures(cycle, mtbf, setback); goodput > run.best_goodput) {
        run.best_goodput = goodput;
        run.best_interval = every;
      }
    }
  }
  if (!run.duration.limited()) run.energy_j = run.cost = unlimited;
  if (!run.duration.limited() || result.step_time == Seconds(0)) return run;
  // Lost work draws as much as kept work; a restart leaves the hardware idle.
  const Seconds restarting = std::min(run.duration, run.restart * run.failures);
  run.energy_j =
      result.energy_per_step_j * ((run.duration - restarting) / result.step_time) + energy.idle_joules(restarting);
  run.cost = energy.cost(run.duration, run.energy_j);
  return run;
}

}  // namespace stepsim

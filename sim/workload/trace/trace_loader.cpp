#include "sim/workload/trace/trace_loader.hpp"

#include <algorithm>
#include <numeric>

namespace stepsim {
namespace {

/// PyTorch's default.
constexpr int batches_ahead_for_each_worker = 2;

/// The workers of all the node's ranks share its cores with their launching threads.
double running_workers(int workers, const SystemSpec& system, int ranks_in_node) {
  double cores = 0;
  for (const HostSpec& host : system.hosts) cores += host.cores ? *host.cores * host.count.value_or(1) : unlimited;
  return cores == 0 ? workers : std::clamp(cores / ranks_in_node - 1, 1.0, 1.0 * workers);
}

/// The trace has what each batch cost, which the workers now share.
void hand_to_workers(BatchPlan& plan, int workers, double running, Seconds first_step) {
  plan.ahead = batches_ahead_for_each_worker * workers;
  const Seconds head_start = first_step - plan.list.front().by_host;
  for (BatchPlan::Batch& batch : plan.list) batch = {batch.by_host / running, Seconds(0)};
  for (const BatchPlan::Batch& batch : plan.list) plan.steady_time += batch.by_workers;
  // They began on the first one during the step before.
  plan.list.front().by_workers = std::max(Seconds(0), plan.list.front().by_workers - head_start);
}

/// Workers that starve a trace show their pace between the first and the last batch that it waited for. Since it did
/// get all its batches, they needed no longer than it took.
Seconds steady_time_as_traced(const RankTrace& rank) {
  int batches = 0;
  int first = none;
  int last = none;
  Seconds between;
  for (const TracedOp& op : rank.ops) {
    if (op.kind != TracedKind::batch) continue;
    if (op.gap > Seconds(0)) {
      if (first == none) first = batches;
      if (first != batches) between += op.gap;
      last = batches;
    }
    ++batches;
  }
  const Seconds traced = std::accumulate(rank.step_times.begin(), rank.step_times.end(), Seconds(0));
  return last > first ? std::min(traced, between * (1.0 * batches / (last - first))) : Seconds(0);
}

}  // namespace

BatchPlan plan_batches(const TraceSpec& spec, const RankTrace& rank, const Job& job, const JobContext& context) {
  const auto running_here = [&](int workers) {
    const auto ranks = std::ranges::count(job.devices, job.devices.front().node, &PartId::node);
    return running_workers(workers, context.system.spec(), static_cast<int>(ranks));
  };
  double slowdown = 1;  // Of the workers together.
  if (spec.loading == Loading::by_workers && spec.traced_workers) {
    const double ran = spec.traced_on && spec.traced_system
                           ? running_workers(*spec.traced_workers, *spec.traced_on, spec.traced_system->ranks_in_node)
                           : running_here(*spec.traced_workers);
    slowdown = ran / running_here(spec.workers.value_or(*spec.traced_workers));
  }
  BatchPlan plan{.steady_time = steady_time_as_traced(rank) * (slowdown / spec.host_speed)};
  for (const TracedOp& op : rank.ops) {
    if (op.kind != TracedKind::batch) continue;
    const bool was_awaited = op.gap > Seconds(0);
    plan.list.push_back({.by_workers = op.gap * (slowdown / spec.host_speed),
                         .by_host = was_awaited ? Seconds(0) : op.duration / spec.host_speed});
    if (was_awaited) plan.ahead = limits::program_ops;
  }
  if (plan.list.empty()) return plan;
  if (const int workers = spec.workers.value_or(0); workers > 0 && spec.loading == Loading::in_process) {
    hand_to_workers(plan, workers, running_here(workers), rank.step_times.front() / spec.host_speed);
  } else if (plan.ahead == 0 && slowdown > 1) {
    context.warnings.add(spec.at("workers"),
                         "the traced workers kept up, so the trace cannot tell whether fewer would; they are taken to");
  }
  return plan;
}

}  // namespace stepsim

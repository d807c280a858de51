#include "sim/study/plan/idle_times.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace stepsim {

KernelCost IdleTimes::of_kernel(const Kernel& kernel, PartId device) {
  const System& system = router_.system();
  const DeviceSpec& spec = system.part(device).device();
  const std::pair key(kernel.digest(), &spec);
  auto found = kernels_.find(key);
  if (found == kernels_.end()) {
    const int tier = serving_tier(spec, kernel.working_set).value_or(none);
    found =
        kernels_.emplace(key, cost_on_device(kernel, spec, tier == none ? DataSource() : source_of(spec.memory[tier])))
            .first;
  }
  KernelCost cost = found->second;
  cost.time = cost.time / system.speed(device);
  cost.compute_time = cost.compute_time / system.speed(device);
  return cost;
}

Seconds IdleTimes::of_collective(const std::vector<PartId>& members, const CollectiveCall& call) {
  auto group = planners_.find(members);
  if (group == planners_.end()) group = planners_.try_emplace(members, router_, rings_, Group(members)).first;
  Planner& planner = group->second;
  const std::tuple key(&planner, call.op, call.bytes, call.shares, call.sms);
  if (const auto found = collectives_.find(key); found != collectives_.end()) return found->second;
  return collectives_.emplace(key, planner.plan(call).idle_time).first->second;
}

Seconds IdleTimes::of_launch(PartId device) {
  const PartId host = router_.host_of(device);
  return host.part == none ? Seconds(0) : router_.system().part(host).host().launch;
}

OpTotals& OpTotals::operator+=(const OpTotals& more) {
  return *this = {main + more.main, beside + more.beside, arithmetic + more.arithmetic, thread + more.thread};
}

StageTally::StageTally(const Job& job, const Layout& layout, int stage, const JobContext& context, IdleTimes& times)
    : job_(job),
      scratch_{.spec = job.spec},
      table_(scratch_),
      writer_(job.spec->training.value(), layout, stage, table_, context),
      times_(times),
      device_(job.devices[layout.rank(stage, 0)]),
      load_(job.expert_load(layout.rank(stage, 0))) {}

KernelCost StageTally::cost_of(const Op& op) {
  const Program& program = writer_.builder().program();
  if (op.kind == OpKind::kernel && op.term == Term::compute) {
    while (count_of(of_kernels_) <= op.item)
      of_kernels_.push_back(times_.of_kernel(under_load(program.kernels[of_kernels_.size()].shape, load_), device_));
    return of_kernels_[op.item];
  }
  if (op.kind != OpKind::exchange) return {};
  while (count_of(of_exchanges_) <= op.item) {
    const Exchange& exchange = scratch_.exchanges[of_exchanges_.size()];
    const std::vector<PartId> members = job_.devices_of(scratch_.group_sets[exchange.group_set].group(0));
    of_exchanges_.push_back(times_.of_collective(members, exchange.call));
  }
  return {of_exchanges_[op.item]};
}

OpTotals StageTally::add_up(bool in_pairs) {
  const Program& program = writer_.builder().program();
  const Seconds launch = times_.of_launch(device_) + program.dispatch;
  OpTotals totals;
  Seconds partner;
  bool device_is_idle = false;
  for (const Op& op : std::span(program.ops).subspan(std::exchange(counted_, count_of(program.ops)))) {
    const KernelCost cost = cost_of(op);
    const Seconds issuing = launch * op.launches + op.thread_time.seconds();
    totals += {.arithmetic = cost.compute_time, .thread = issuing};
    // The launching thread runs ahead of the device, except just after it has waited for an op.
    if (std::exchange(device_is_idle, op.blocks_thread)) totals.main += issuing;
    if (op.stream == writer_.main() || op.blocks_thread) {
      totals.main += std::max(cost.time, std::exchange(partner, Seconds(0)));
    } else {
      (in_pairs ? partner : totals.beside) += cost.time;
    }
  }
  return totals;
}

const OpTotals& StageTally::of_pass(const std::vector<Action>& actions, BackwardPart part) {
  const std::pair key(&actions, part);
  if (const auto found = of_passes_.find(key); found != of_passes_.end()) return found->second;
  writer_.run(actions, part);
  return of_passes_.emplace(key, add_up(true)).first->second;
}

}  // namespace stepsim

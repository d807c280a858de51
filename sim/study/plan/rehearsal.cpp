#include "sim/study/plan/rehearsal.hpp"

#include <algorithm>
#include <utility>

namespace stepsim {

KernelCost IdlePrices::of_kernel(const Kernel& kernel, PartId device) {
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

int IdlePrices::group_of(const std::vector<PartId>& members) {
  const auto [entry, is_new] = group_numbers_.try_emplace(members, count_of(planners_));
  if (is_new) planners_.push_back(std::make_unique<Planner>(router_, rings_, Group(members)));
  return entry->second;
}

Seconds IdlePrices::of_collective(int group, const CollectiveCall& call) {
  const std::tuple key(group, call.op, call.bytes, call.remote_share);
  if (const auto found = collectives_.find(key); found != collectives_.end()) return found->second;
  return collectives_.emplace(key, planners_[group]->plan(call).idle_time).first->second;
}

Seconds IdlePrices::of_launch(PartId device) {
  const PartId host = router_.host_of(device);
  return host.part == none ? Seconds(0) : router_.system().part(host).host().launch;
}

PieceCost& PieceCost::operator+=(const PieceCost& next) {
  reach = std::max(reach, time + next.reach);
  time += next.time;
  arithmetic += next.arithmetic;
  thread += next.thread;
  return *this;
}

Rehearsal::Rehearsal(const Job& job, const Layout& layout, int stage, const JobContext& context, IdlePrices& prices)
    : job_(job),
      scratch_{.spec = job.spec},
      table_(scratch_),
      writer_(job.spec->training.value(), layout, stage, table_, context),
      prices_(prices),
      device_(job.devices[layout.rank(stage, 0)]) {}

KernelCost Rehearsal::price_of(const Op& op) {
  const Program& program = writer_.builder().program();
  if (op.kind == OpKind::kernel && op.term == Term::compute) {
    while (count_of(of_kernels_) <= op.item)
      of_kernels_.push_back(prices_.of_kernel(program.kernels[of_kernels_.size()].shape, device_));
    return of_kernels_[op.item];
  }
  if (op.kind != OpKind::exchange) return {};
  while (count_of(of_exchanges_) <= op.item) {
    const Exchange& exchange = scratch_.exchanges[of_exchanges_.size()];
    std::vector<PartId> members;
    for (const int rank : scratch_.group_sets[exchange.group_set].group(0)) members.push_back(job_.devices[rank]);
    of_exchanges_.push_back(prices_.of_collective(prices_.group_of(members), exchange.call));
  }
  return {of_exchanges_[op.item]};
}

PieceCost Rehearsal::cost_of(const std::function<void()>& write) {
  const Program& program = writer_.builder().program();
  const OpId first = program.end();
  write();
  writer_.add(writer_.builder().mark("end of piece"));
  const Seconds launch = prices_.of_launch(device_) + program.dispatch;
  PieceCost cost;
  std::vector<Seconds> ends;
  Seconds issued(-unlimited);  // The launching thread may be far ahead, until it waits for an op.
  for (OpId id = first; id < count_of(program.ops); ++id) {
    const Op& op = program.ops[id];
    const Seconds issuing = launch * op.launches + op.thread_time.seconds();
    issued += issuing;
    Seconds start = std::max(Seconds(0), issued);
    for (const OpId awaited : program.waits_of(id)) {
      if (awaited >= first) start = std::max(start, ends[awaited - first]);
    }
    const KernelCost price = price_of(op);
    ends.push_back(start + price.time);
    cost.reach = std::max(cost.reach, ends.back());
    cost.arithmetic += price.compute_time;
    cost.thread += issuing;
    if (op.blocks_thread) issued = ends.back();
  }
  cost.time = ends.back();
  return cost;
}

const PieceCost& Rehearsal::cost_of(const std::vector<Action>& actions, BackwardPart part) {
  const std::pair key(&actions, part);
  if (const auto found = of_passes_.find(key); found != of_passes_.end()) return found->second;
  return of_passes_.emplace(key, cost_of([&] { writer_.run(actions, part); })).first->second;
}

}  // namespace stepsim

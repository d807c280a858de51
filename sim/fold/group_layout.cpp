#include "sim/fold/group_layout.hpp"

#include <algorithm>

#include "sim/core/digest.hpp"

namespace stepsim {
namespace {

double compute_held(const CollectiveCall& call, const LibrarySpec& library, const DeviceSpec& device) {
  constexpr double most = 0.9;  // Other kernels must get on.
  if (call.sms && device.units) return std::min(most, 1.0 * *call.sms / *device.units);
  return call.op == Collective::send || call.op == Collective::shift ? library.send_share : library.compute_share;
}

/// A collective's kernel occupies some of each device's units, and some of its memory's bandwidth.
std::vector<Demand> holds_of(const Group& group, const CollectiveCall& call, const System& system) {
  const LibrarySpec& library = system.spec().library;
  std::vector<Demand> holds;
  for (const PartId device : group.members()) {
    const double compute = compute_held(call, library, system.part(device).device());
    if (compute > 0) holds.push_back({system.resource_of(device, offset::compute), compute});
    const ResourceId memory = system.memory_of(device);
    if (library.memory_share == 0 || memory == none) continue;
    if (system.can_limit(memory)) holds.push_back({memory, library.memory_share * system.capacities()[memory]});
  }
  return holds;
}

/// Exchanges that differ only in size, or in direction round a ring, have the same demands.
int pattern_for(const Traffic& traffic, GroupLayout& layout) {
  const auto same = [&](const Traffic& other) {
    return std::ranges::equal(traffic.demands, other.demands, [](const Demand& a, const Demand& b) {
      return a.resource == b.resource && std::abs(a.weight - b.weight) <= 1e-13 * a.weight;
    });
  };
  if (traffic.demands.empty()) return none;
  const int pattern = static_cast<int>(std::ranges::find_if(layout.patterns, same) - layout.patterns.begin());
  if (pattern == count_of(layout.patterns)) layout.patterns.push_back(traffic);
  return pattern;
}

}  // namespace

std::uint64_t digest_of_calls(const Job& job, const GroupSet& group_set) {
  Digest calls;
  for (const int index : group_set.exchanges) {
    const CollectiveCall& call = job.exchanges[index].call;
    calls.add(job.exchanges[index].is_signal, call.op, call.bytes, std::string_view(call.algorithm), call.efficiency,
              call.sms.value_or(none), call.shares.relayed.value_or(none), call.shares.busiest, call.shares.returns);
  }
  return calls.value();
}

GroupLayout route_group(const Job& job, const GroupSet& group_set, int group, Router& router, RingBuilder& rings) {
  Planner planner(router, rings, Group(job.devices_of(group_set.group(group))));
  GroupLayout layout;
  Digest signature;
  for (const int index : group_set.exchanges) {
    const Exchange& exchange = job.exchanges[index];
    ExchangePlan& plan = layout.exchanges.emplace_back();
    if (exchange.is_signal) continue;
    plan.collective = blaming(exchange.position, [&] { return planner.plan(exchange.call); });
    const bool moves_data = exchange.call.bytes > Bytes(0) && !plan.collective.phases.empty();
    if (moves_data) plan.hold = pattern_for({holds_of(planner.group(), exchange.call, router.system())}, layout);
    signature.add(plan.hold, plan.collective.algorithm, plan.collective.protocol);
    for (TimedPhase& phase : plan.collective.phases) {
      plan.patterns.push_back(moves_data ? pattern_for(phase.phase->traffic, layout) : none);
      phase.phase = nullptr;
      signature.add(plan.patterns.back(), phase.delay, phase.work, phase.ceiling);
    }
  }
  layout.signature = signature.add(digest_of_calls(job, group_set)).value();
  return layout;
}

}  // namespace stepsim

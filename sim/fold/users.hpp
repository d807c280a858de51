#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/core/control.hpp"
#include "sim/fold/batches.hpp"
#include "sim/fold/group_layout.hpp"
#include "sim/fold/periods.hpp"
#include "sim/fold/rank_ports.hpp"
#include "sim/fold/units.hpp"
#include "sim/fold/usage.hpp"

namespace stepsim {

/// The first rank of a unit, and how many it has.
struct UnitOrigin {
  int job;
  int rank;
  int size = 1;
};

/// A transfer that belongs to no rank.
struct BackgroundFlow {
  const FlowSpec* spec = nullptr;
  Seconds latency;
  ByteRate ceiling{unlimited};
  int pattern = 0;
};

/// Every rank, communicator and flow, routed.
/// They are numbered in that order: the units of ranks job by job, then the groups, then the flows.
struct RoutedUsers {
  Usage usage;
  bool in_lock_step = false;
  std::vector<std::vector<int>> user_of_rank;  ///< By job.
  std::vector<UnitOrigin> unit_origins;
  std::vector<Unit> units;  ///< In lock-step.
  std::vector<GroupOrigin> group_origins;
  std::vector<std::uint64_t> layout_of_group;
  std::unordered_map<std::uint64_t, std::shared_ptr<const GroupLayout>> layouts;  ///< By their signatures.
  std::vector<BackgroundFlow> flows;

  [[nodiscard]] int first_group() const { return count_of(unit_origins); }
  [[nodiscard]] int first_flow() const { return first_group() + count_of(group_origins); }
};

/// How many of a group's members, from the first on, must reach an exchange for it to start.
int senders_of(const Job& job, const GroupSet& group_set);

RoutedUsers route_users(std::span<const Job> jobs, const WorkloadSpec& workload, const RunSpec& run, Router& router,
                        Periods& periods, SharedPorts& ports, const RunControl& control);

}  // namespace stepsim

#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/fold/group_layout.hpp"
#include "sim/fold/partition.hpp"
#include "sim/fold/periods.hpp"
#include "sim/fold/rank_ports.hpp"
#include "sim/fold/users.hpp"

namespace stepsim {

/// Ranks that run one program on equivalent hardware, among equivalent neighbours.
struct RankClass {
  int job = 0;
  int rank = 0;  ///< The first of them, which stands for all.
  int size = 1;
  const Program* program = nullptr;
  PartId device;
  PartId host;
  std::shared_ptr<const Ports> ports;
  std::vector<PortReach> reach;
  int first_pattern = 0;  ///< Its ports' patterns follow each other in the quotient.
  /// The classes of its communicators. Only a unit can have several in one set.
  std::map<int, std::vector<int>> groups_by_set;
  std::vector<Speeds> speeds;  ///< By period.
  int number = 0;              ///< Of its first rank, counted through all the jobs.
  Unit unit;                   ///< The ranks that move in lock-step with the first, itself included. Otherwise empty.
};

struct GroupClass {
  int job = 0;
  int group_set = 0;
  int size = 1;
  std::shared_ptr<const GroupLayout> layout;  ///< Without its patterns' demands.
  int first_pattern = 0;
  std::vector<int> members;  ///< The classes of its ranks, once each.
  int example = 0;           ///< One of its groups, by its number in the set.
  int quorum = 0;            ///< How many of those must reach an exchange for it to start.
};

/// The devices of one of the class's groups.
Group example_of(const GroupClass& groups, const Job& job);

/// All that a run simulates, with each class once. It points into the jobs and the workload.
struct Folding {
  std::vector<RankClass> ranks;  ///< Job by job.
  std::vector<GroupClass> groups;
  std::vector<BackgroundFlow> flows;
  std::vector<std::vector<int>> class_of_rank;  ///< By job.
  std::vector<bool> contends;                   ///< By job: whether it shares a resource with another job or a flow.
  /// When each period of the run begins. The first has the faults that last, and each later one begins where another
  /// fault starts or ends.
  std::vector<Seconds> period_starts;
  /// For each of the quotient's patterns: how much further on its routes for the next period are, or zero.
  std::vector<int> pattern_strides;
  bool in_lock_step = false;  ///< Whether each tensor group is simulated as one unit.
  Quotient quotient;
  Usage usage;                             ///< Unfolded, to say what each real link carried.
  std::vector<std::string> pattern_names;  ///< For each of the quotient's: who draws on the resources.
};

Folding fold(const System& system, std::span<const Job> jobs, const WorkloadSpec& workload, const RunSpec& run,
             const RunControl& control);

}  // namespace stepsim

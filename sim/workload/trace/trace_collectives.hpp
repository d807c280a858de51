#pragma once

#include <map>
#include <vector>

#include "sim/scenario/trace.hpp"
#include "sim/workload/program_builder.hpp"

namespace stepsim {

struct ReplayedCollective {
  Exchange exchange;
  /// Of its traced time, what the network does not account for: mostly the wait for ranks that were not traced.
  Seconds unexplained;
};

/// For each traced rank, by op. An op that is missing keeps its traced time, mostly for want of partners.
using ReplayedCollectives = std::vector<std::map<int, ReplayedCollective>>;

/// Finds which ops of the traced ranks are one collective, and its groups among the job's ranks.
ReplayedCollectives match_collectives(const TraceSpec& spec, ExchangeTable& table, Warnings& warnings);

}  // namespace stepsim

#include <algorithm>
#include <numeric>

#include "sim/collective/algorithms/writers.hpp"

namespace stepsim {
namespace {

/// The part of the buffer that crosses each edge of a ring of n.
double edge_amount(Collective op, double n) {
  switch (op) {
    case Collective::all_reduce:
      return 2 * (n - 1) / n;
    case Collective::all_to_all:  // A rank's n - 1 blocks travel 1, 2, ... n - 1 edges.
      return (n - 1) / 2;
    case Collective::broadcast:
      return 1;
    default:
      return (n - 1) / n;
  }
}

}  // namespace

ChainLatency add_rings(Collective op, const RingSet& set, double share, PhaseBuilder& builder) {
  ChainLatency longest;
  std::vector<Flow> flows;
  for (int number = 0; number < count_of(set.rings); ++number) {
    const std::vector<PartId>& ring = set.rings[number];
    const int n = count_of(ring);
    if (n < 2) continue;
    const bool is_chain = op == Collective::broadcast;
    const double amount = edge_amount(op, n) * share * set.share(number);
    flows.clear();
    for (int index = 0; index < (is_chain ? n - 1 : n); ++index)
      flows.push_back({ring[index], ring[(index + 1) % n], amount});
    // A piece of data crosses n - 1 edges in turn; the slowest piece misses the quickest edge.
    const std::span<const ChainLatency> latencies = builder.send(flows, set.strands);
    const auto skipped = is_chain ? latencies.end() : std::min_element(latencies.begin(), latencies.end());
    ChainLatency lap = std::accumulate(latencies.begin(), skipped, ChainLatency());
    if (!is_chain) lap = std::accumulate(skipped + 1, latencies.end(), lap);
    longest = std::max(longest, op == Collective::all_reduce ? lap + lap : lap);
  }
  return longest;
}

ChainLatency add_rings(Collective op, const Group& group, double share, PhaseBuilder& builder) {
  const TourKind kind = op == Collective::broadcast ? TourKind::chain : TourKind::ring;
  return add_rings(op, builder.rings().rings(group, kind), share, builder);
}

Obstacle write_ring(const Request& request, PhaseBuilder& builder) {
  builder.add_chain(add_rings(request.op, request.group, 1, builder));
  builder.end_phase();
  return {};
}

}  // namespace stepsim

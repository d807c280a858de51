#include "sim/collective/algorithms/writers.hpp"

namespace stepsim {
namespace {

void add_single_sends(const Request& request, PhaseBuilder& builder) {
  const Group& group = request.group;
  std::vector<Flow> flows;
  for (int rank = 1; rank < group.size(); ++rank) {
    flows.push_back({group[request.op == Collective::broadcast ? 0 : rank - 1], group[rank], 1});
  }
  if (request.op == Collective::shift) flows.push_back({group[group.size() - 1], group[0], 1});
  builder.send_at_once(flows);
}

}  // namespace

void add_all_pairs(const Group& group, double amount, double remote_share, PhaseBuilder& builder) {
  std::vector<Flow> flows;
  for (const Group::InNode& node : group.nodes()) {
    // What no longer crosses the network is handed on inside the node that it reaches.
    const int local = count_of(node.devices);
    const double handed_on = (1 - remote_share) * (group.size() - local) / std::max(1, local - 1);
    // Peers in the node have channels of their own. One host thread posts the messages for all the others.
    builder.add_turns(group.size() - local);
    for (const Vertex device : node.devices) {
      const PartId to{node.node, device};
      flows.clear();
      for (const PartId from : group.members()) {
        if (from != to) flows.push_back({from, to, amount * (from.node == to.node ? 1 + handed_on : remote_share)});
      }
      builder.send_at_once(flows);
    }
  }
}

Obstacle write_direct(const Request& request, PhaseBuilder& builder) {
  if (request.op == Collective::broadcast || request.op == Collective::send || request.op == Collective::shift) {
    add_single_sends(request, builder);
    builder.end_phase();
    return {};
  }
  static_assert(limits::all_pairs_ranks == 16'384);
  if (request.group.size() > limits::all_pairs_ranks)
    return "it is limited to 16,384 ranks; use a smaller group, or 'hierarchical'";
  for (int pass = 0; pass < (request.op == Collective::all_reduce ? 2 : 1); ++pass) {
    add_all_pairs(request.group, 1.0 / request.group.size(), request.remote_share, builder);
    builder.end_phase();
  }
  return {};
}

}  // namespace stepsim

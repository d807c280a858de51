#include <algorithm>

#include "sim/collective/algorithms/writers.hpp"

namespace stepsim {
namespace {

/// The switches that reduce and that every member in the node reaches.
std::vector<Vertex> reducing_switches(const Group::InNode& members, Router& router) {
  const Node& node = router.system().node();
  std::vector<Vertex> found;
  for (const Vertex hub : node.all(PartKind::hub)) {
    const auto reaches = [&](Vertex device) {
      const NodeRoute* route = router.inside(members.node).find(device, hub);
      return route != nullptr && !route->through_host;
    };
    if (node.parts()[hub].reduces() && std::ranges::all_of(members.devices, reaches)) found.push_back(hub);
  }
  return found;
}

/// The parts of a buffer that each of n members sends to a switch, and gets back.
std::pair<double, double> up_and_down(Collective op, int n) {
  return {op == Collective::all_gather ? 1.0 / n : 1, op == Collective::reduce_scatter ? 1.0 / n : 1};
}

ChainLatency add_node_switch(Collective op, const Group::InNode& members, const std::vector<Vertex>& switches,
                             PhaseBuilder& builder) {
  const auto [up, down] = up_and_down(op, count_of(members.devices));
  // Each member has the switch reduce one chunk of every round, so a round grows with their number.
  builder.add_turns(count_of(members.devices));
  ChainLatency longest;
  for (const Vertex hub : switches) {
    for (const Vertex device : members.devices) {
      const std::array<Flow, 2> flows{{{{members.node, device}, {members.node, hub}, up / count_of(switches)},
                                       {{members.node, hub}, {members.node, device}, down / count_of(switches)}}};
      const std::span<const ChainLatency> latencies = builder.send(flows);
      longest = std::max(longest, ChainLatency{latencies[0].wire + latencies[1].wire, 1, 0});
    }
  }
  return longest;
}

/// Each position in the nodes takes one shard: through the network's switches if they reduce, or else by trees or
/// rings, pipelined with the reduction inside the nodes.
ChainLatency add_between_nodes(Collective op, const Group& group, bool network_reduces, PhaseBuilder& builder) {
  const int shards = group.fewest_in_a_node();
  const auto [up, down] = up_and_down(op, count_of(group.nodes()));
  ChainLatency longest;
  for (int shard = 0; shard < shards; ++shard) {
    const Group across = group.across_nodes(shard);
    if (network_reduces) {
      for (const PartId member : across.members()) {
        longest = std::max(longest, builder.send_to_network(member, up / shards, down / shards));
      }
      const Seconds through_tree = builder.router().route_between_reducing_switches(across.members(), 1.0 / shards);
      longest.wire = std::max(longest.wire, through_tree);
    } else {
      longest =
          std::max(longest, op == Collective::all_reduce ? add_double_tree(across.members(), 1.0 / shards, builder)
                                                         : add_rings(op, across, 1.0 / shards, builder));
    }
  }
  return longest;
}

}  // namespace

Obstacle write_in_switch(const Request& request, PhaseBuilder& builder) {
  const Group& group = request.group;
  const Network* network = builder.router().system().network();
  const bool network_reduces = network != nullptr && network->fabric().spec.reduces;
  if (count_of(group.nodes()) == group.size() && !network_reduces) {
    return "with one rank in each node it needs a network with 'reduces: true'";
  }
  if (request.op != Collective::all_reduce && !group.is_even()) return "it needs as many ranks in every node";
  ChainLatency inside;
  for (const Group::InNode& members : group.nodes()) {
    if (members.devices.size() == 1) continue;
    const std::vector<Vertex> switches = reducing_switches(members, builder.router());
    if (switches.empty()) return "the ranks of a node share no switch with 'reduces: true'";
    inside = std::max(inside, add_node_switch(request.op, members, switches, builder));
  }
  builder.add_chain(group.nodes().size() > 1 ? inside + add_between_nodes(request.op, group, network_reduces, builder)
                                             : inside);
  builder.end_phase();
  return {};
}

}  // namespace stepsim

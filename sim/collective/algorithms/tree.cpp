#include <algorithm>
#include <numeric>

#include "sim/collective/algorithms/writers.hpp"

namespace stepsim {
namespace {

/// In NCCL's binary tree, 0 is the root with one child and odd positions are leaves. A parent has more trailing
/// zero bits than its children.
int parent_of(int position, int count) {
  const int lowest_bit = position & -position;
  const int above = (position ^ lowest_bit) | lowest_bit << 1;
  return above < count ? above : position ^ lowest_bit;
}

/// Mirrored or shifted by one, so that the leaves of the first tree are the inner members of the second.
template <class Member>
std::vector<Member> complement(std::vector<Member> members) {
  if (members.size() % 2 == 0) {
    std::ranges::reverse(members);
  } else {
    std::ranges::rotate(members, members.begin() + 1);
  }
  return members;
}

/// Sends toward the root or away from it, and returns the longest way between the root and a leaf.
ChainLatency add_tree(const std::vector<PartId>& members, double amount, bool upward, PhaseBuilder& builder) {
  const int count = count_of(members);
  std::vector<Flow> flows;
  for (int child = 1; child < count; ++child) {
    const PartId parent = members[parent_of(child, count)];
    flows.push_back(upward ? Flow{members[child], parent, amount} : Flow{parent, members[child], amount});
  }
  const std::span<const ChainLatency> latencies = builder.send(flows);
  ChainLatency longest;
  for (int leaf = 1; leaf < count; ++leaf) {
    ChainLatency way;
    for (int at = leaf; at != 0; at = parent_of(at, count)) way = way + latencies[at - 1];
    longest = std::max(longest, way);
  }
  return longest;
}

/// The root feeds half the buffer to each of two trees over the others.
void add_broadcast(const Group& group, PhaseBuilder& builder) {
  const std::vector<PartId> others(group.members().begin() + 1, group.members().end());
  for (const std::vector<PartId>& members : {others, complement(others)}) {
    const Flow feed{group[0], members.front(), 0.5};
    const ChainLatency first_hop = builder.send({&feed, 1}).front();
    builder.add_chain(first_hop + add_tree(members, 0.5, false, builder));
  }
}

std::vector<VertexPair> edges_of_double_tree(int count) {
  std::vector<int> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  std::vector<VertexPair> edges;
  for (const std::vector<int>& tree : {positions, complement(positions)}) {
    for (int child = 1; child < count; ++child) edges.emplace_back(tree[child], tree[parent_of(child, count)]);
  }
  return edges;
}

/// Trees join the nodes, a pair for each NIC, and a chain runs through each node.
void add_trees_of_chains(const Group& group, PhaseBuilder& builder) {
  const RingSet set = builder.rings().chains_for_trees(group, edges_of_double_tree(count_of(group.nodes())));
  for (int pair = 0; pair < count_of(set.rings); ++pair) {
    std::vector<PartId> heads;
    RingSet chains;
    auto next = set.rings[pair].begin();
    for (const Group::InNode& node : group.nodes()) {
      const std::vector<PartId> chain(next, next + count_of(node.devices));
      next += count_of(chain);
      heads.push_back(chain.front());
      chains.rings.push_back(chain);
      chains.rings.emplace_back(chain.rbegin(), chain.rend());
    }
    const ChainLatency inside =
        add_rings(Collective::broadcast, chains, set.share(pair) * count_of(chains.rings), builder);
    builder.add_chain(inside + add_double_tree(heads, set.share(pair), builder) + inside);
  }
}

}  // namespace

ChainLatency add_double_tree(const std::vector<PartId>& members, double share, PhaseBuilder& builder) {
  ChainLatency longest;
  for (const std::vector<PartId>& tree : {members, complement(members)}) {
    const ChainLatency up = add_tree(tree, share / 2, true, builder);
    longest = std::max(longest, up + add_tree(tree, share / 2, false, builder));
  }
  return longest;
}

Obstacle write_tree(const Request& request, PhaseBuilder& builder) {
  if (request.op == Collective::broadcast) {
    add_broadcast(request.group, builder);
  } else if (request.group.nodes().size() == 1) {
    builder.add_chain(add_double_tree(request.group.members(), 1, builder));
  } else {
    add_trees_of_chains(request.group, builder);
  }
  builder.end_phase();
  return {};
}

}  // namespace stepsim

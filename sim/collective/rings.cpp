#include "sim/collective/rings.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "sim/collective/cycle_packing.hpp"

namespace stepsim {
namespace {

std::vector<Cycle> renamed(std::vector<Cycle> cycles, const std::vector<int>& names) {
  for (Cycle& cycle : cycles) {
    for (int& member : cycle) member = names[member];
  }
  return cycles;
}

/// How many rings of one width fit on each link, in the largest unit that divides them all, and that unit.
std::pair<LaneTable, int> lanes_of_width(const std::vector<std::vector<ByteRate>>& widths, ByteRate ring_width) {
  constexpr double most_lanes = 1024;
  LaneTable lanes;
  int common = 0;
  for (const std::vector<ByteRate>& row : widths) {
    lanes.emplace_back();
    for (const ByteRate width : row) {
      const double fit = width == ring_width ? 1 : std::min(most_lanes, width / ring_width + 1e-9);
      lanes.back().push_back(static_cast<int>(fit));
      common = std::gcd(common, lanes.back().back());
    }
  }
  // Complete graphs split into rings unless they have 4 or 6 members (Tillson, 1980). Those split into half rings.
  if (common % 2 == 0 && (widths.size() == 4 || widths.size() == 6)) common /= 2;
  for (std::vector<int>& row : lanes) {
    for (int& count : row) count /= common;
  }
  return {lanes, common};
}

/// Between nodes whose NICs are joined directly.
LaneTable lanes_between(const System& system, const std::vector<int>& nodes) {
  const Network& network = *system.network();
  LaneTable lanes(nodes.size(), std::vector<int>(nodes.size()));
  for (int from = 0; from < count_of(nodes); ++from) {
    for (int to = 0; to < count_of(nodes); ++to) {
      for (const Arc& arc :
           network.graph().arcs(network.fabric().nic(nodes[from], 0), network.fabric().nic(nodes[to], 0))) {
        lanes[from][to] += system.is_alive(arc) ? 1 : 0;
      }
    }
  }
  return lanes;
}

/// The members of a ring, numbered for a search: node by node, with a chain's root first.
std::vector<PartId> numbered_members(const Group& group, TourKind kind) {
  std::vector<PartId> members;
  for (Group::InNode node : group.nodes()) {
    std::sort(node.devices.begin() + (kind == TourKind::chain && members.empty() ? 1 : 0), node.devices.end());
    for (const Vertex device : node.devices) members.push_back({node.node, device});
  }
  return members;
}

}  // namespace

void RingBuilder::choose(RingChoice rings, RouteChoice routes) {
  ring_choice_ = rings;
  route_choice_ = routes;
  router_.choose(routes);
  has_choice_of_rings_ = false;
}

RingSet RingBuilder::rings(const Group& group, TourKind kind) {
  const auto start_at_root = [&](RingSet set) {
    for (std::vector<PartId>& ring : set.rings) {
      if (kind == TourKind::chain) std::ranges::rotate(ring, std::ranges::find(ring, group[0]));
    }
    return set;
  };
  const auto choose_from = [&](RingSet built) { return start_at_root(chosen(start_at_root(std::move(built)), kind)); };
  if (group.nodes().size() == 1) {
    const Group::InNode& members = group.nodes().front();
    const InNodeRings& packed = in_node(members);
    RingSet built{.strands = packed.strands};
    for (const Cycle& cycle : packed.cycles) built.rings.push_back(Group::of({members.node, cycle}).members());
    return choose_from(std::move(built));
  }
  const NodePaths paths = paths_through_nodes(group);
  const std::vector<Cycle>& orders = node_orders(group);
  RingSet all;
  for (const Cycle& order : orders) {
    RingSet built;
    for (int entry = 0; entry < paths.count; ++entry) {
      std::vector<PartId>& ring = built.rings.emplace_back();
      for (int stop = 0; stop < count_of(order); ++stop) {
        const Cycle& path = paths.through(order[stop], entry);
        for (const Vertex device : path) ring.push_back({group.nodes()[order[stop]].node, device});
        // Every other node is crossed backward, so that the ring enters on the rail by which it left the last.
        if (stop % 2 == 1) std::reverse(ring.end() - count_of(path), ring.end());
      }
    }
    RingSet set = choose_from(std::move(built));
    for (int ring = 0; ring < count_of(set.rings); ++ring) {
      all.shares.push_back(set.share(ring) / count_of(orders));
      all.rings.push_back(std::move(set.rings[ring]));
    }
  }
  return all;
}

RingSet RingBuilder::chains_for_trees(const Group& group, std::vector<VertexPair> tree_edges) {
  const NodePaths paths = paths_through_nodes(group);
  RingSet built;
  for (int entry = 0; entry < paths.count; ++entry) {
    std::vector<PartId>& chains = built.rings.emplace_back();
    for (int node = 0; node < count_of(group.nodes()); ++node) {
      for (const Vertex device : paths.through(node, entry)) chains.push_back({group.nodes()[node].node, device});
    }
  }
  return chosen(std::move(built), TourKind::tree, std::move(tree_edges));
}

RingSet RingBuilder::chosen(RingSet built, TourKind kind, std::vector<VertexPair> tree_edges) {
  const Group group(built.rings.front());
  TourShape shape{kind, {0}, std::move(tree_edges)};
  for (const Group::InNode& node : group.nodes()) shape.node_starts.push_back(shape.members() + count_of(node.devices));
  if (!shape.is_searchable()) return built;
  const std::vector<PartId> members = numbered_members(group, kind);
  std::vector<Tour> tours;
  for (const std::vector<PartId>& ring : built.rings) {
    tours.emplace_back();
    for (const PartId member : ring)
      tours.back().push_back(static_cast<int>(std::ranges::find(members, member) - members.begin()));
  }
  const System& system = router_.system();
  const bool place_matters =
      group.nodes().size() > 1 && system.network() != nullptr && system.network()->fabric().switches.empty();
  std::vector<PartId> alike = members;
  for (PartId& member : alike) {
    if (!place_matters && !system.has_dead_links(member.node)) member.node = none;
  }
  const auto [search, is_new] = searches_.try_emplace({std::move(alike), shape, tours, route_choice_});
  if (is_new) search->second = find_better_tours(router_, members, shape, tours);
  const auto& [widest, quickest] = search->second;
  has_choice_of_rings_ = has_choice_of_rings_ || !widest.tours.empty() || !quickest.tours.empty();
  const TourMix& mix = ring_choice_ == RingChoice::widest ? widest : quickest;
  if (ring_choice_ == RingChoice::built || mix.tours.empty()) return built;
  RingSet found{.shares = mix.shares};
  for (const Tour& tour : mix.tours) {
    found.rings.emplace_back();
    for (const int member : tour) found.rings.back().push_back(members[member]);
  }
  return found;
}

/// Cycles of positions in `group.nodes()`.
const std::vector<Cycle>& RingBuilder::node_orders(const Group& group) {
  std::vector<int> nodes;
  for (const Group::InNode& members : group.nodes()) nodes.push_back(members.node);
  std::vector<Cycle>& orders = node_orders_[nodes];
  if (!orders.empty()) return orders;
  const Network* network = router_.system().network();
  orders = network != nullptr ? network->topology().rings(nodes) : std::vector<Cycle>{nodes};
  std::map<int, int> positions;
  for (const int node : nodes) positions.emplace(node, count_of(positions));
  for (Cycle& order : orders) {
    for (int& node : order) node = positions.at(node);
  }
  if (network != nullptr && count_of(nodes) <= most_packed_members) {
    std::vector<Cycle> packed = pack_cycles(lanes_between(router_.system(), nodes));
    if (packed.size() >= orders.size()) orders = std::move(packed);
  }
  return orders;
}

RingBuilder::InNodeRings& RingBuilder::in_node(const Group::InNode& members) {
  const int kind_of_node = router_.system().has_dead_links(members.node) ? members.node : none;
  InNodeRings& result = in_nodes_[{kind_of_node, members.devices}];
  if (result.cycles.empty() && members.devices.size() > 1) pack_direct_links(members, result);
  if (!result.cycles.empty()) return result;
  result.cycles = {routed_cycle(members)};
  // Through a switch there is one ring for each lane to it.
  const NodeRoute* route = router_.inside(members.node).find(result.cycles[0].front(), result.cycles[0].back());
  if (route != nullptr && route->hops == 2 && !route->through_host) {
    const int lanes = router_.system().node().links()[route->shares.front().resource / 2].spec->lanes;
    result.strands = lanes * std::max(1, count_of(route->shares) / 2);
  }
  return result;
}

void RingBuilder::pack_direct_links(const Group::InNode& members, InNodeRings& result) {
  const Node& node = router_.system().node();
  const int count = count_of(members.devices);
  const auto linked = [&](Vertex device) { return !node.graph().arcs(members.devices.front(), device).empty(); };
  if (std::ranges::none_of(members.devices, linked)) return;
  if (count > most_packed_members) {
    const bool complete = std::ranges::count_if(members.devices, linked) == count - 1;
    const bool circle = linked(members.devices[1]) && linked(members.devices.back());
    if (circle) result.cycles = {members.devices, Cycle(members.devices.rbegin(), members.devices.rend())};
    if (complete) result.cycles = rings_of_complete_graph(members.devices);
    return;
  }
  std::vector<std::vector<ByteRate>> widths(count, std::vector<ByteRate>(count));
  std::set<ByteRate> lane_widths;
  for (int from = 0; from < count; ++from) {
    for (int to = 0; to < count; ++to) {
      const NodeRoute* route =
          router_.inside(members.node).find(members.devices[from], members.devices[to], RouteChoice::shortest);
      if (route == nullptr || route->hops != 1) continue;
      const LinkSpec& link = *node.links()[route->shares.front().resource / 2].spec;
      widths[from][to] = route->width;
      lane_widths.insert(link.bandwidth * link.efficiency);
    }
  }
  ByteRate best;
  for (const ByteRate lane_width : lane_widths) {
    auto [lanes, strands] = lanes_of_width(widths, lane_width);
    const std::vector<Cycle> cycles = pack_cycles(std::move(lanes));
    if (cycles.empty() || lane_width * (strands * count_of(cycles)) <= best) continue;
    best = lane_width * (strands * count_of(cycles));
    result.cycles = renamed(cycles, members.devices);
    result.strands = strands;
  }
}

/// One cycle that always goes on to the nearest member, so that it crosses a host as seldom as it can.
Cycle RingBuilder::routed_cycle(const Group::InNode& members) {
  constexpr int most_searched = 128;
  Cycle cycle = members.devices;
  for (int placed = 1; placed < count_of(cycle) && count_of(cycle) <= most_searched; ++placed) {
    const auto distance = [&](Vertex device) {
      const NodeRoute* route = router_.inside(members.node).find(cycle[placed - 1], device);
      return route == nullptr ? std::tuple(2, ByteRate(), 0)
                              : std::tuple(route->through_host ? 1 : 0, -route->width, route->hops);
    };
    const auto nearest = std::ranges::min_element(cycle.begin() + placed, cycle.end(), {}, distance);
    std::rotate(cycle.begin() + placed, nearest, nearest + 1);
  }
  return cycle;
}

RingBuilder::NodePaths RingBuilder::paths_through_nodes(const Group& group) {
  // Traffic keeps to its rail, so all the nodes do without a NIC that is dead in any of them.
  std::set<Vertex> borrowers;
  for (const PartId member : group.members()) {
    if (!router_.has_own_nic(member)) borrowers.insert(member.part);
  }
  NodePaths paths;
  std::set<int> counts;
  bool has_path_for_each_nic = true;
  for (const Group::InNode& members : group.nodes()) {
    counts.insert(count_of(*paths.by_node.emplace_back(&paths_from_nics(members, borrowers))));
    has_path_for_each_nic = has_path_for_each_nic && in_node(members).cycles.size() == 1;
  }
  // As many as the best node has, unless some NICs of another would then carry more of them than its others.
  const int fewest = *counts.begin();
  const int most = *counts.rbegin();
  paths.count = has_path_for_each_nic && most % fewest != 0 ? fewest : most;
  return paths;
}

/// One starts at each NIC that the members have.
const std::vector<Cycle>& RingBuilder::paths_from_nics(const Group::InNode& members, std::set<Vertex> avoided) {
  InNodeRings& rings = in_node(members);
  // Past half of them, it costs less to let some NICs carry two rings.
  std::erase_if(avoided, [&](Vertex device) { return !is_among(device, members.devices); });
  if (rings.cycles.size() > 1 || 2 * avoided.size() > members.devices.size()) avoided.clear();
  std::vector<Cycle>& paths = rings.paths[avoided];
  if (!paths.empty()) return paths;
  const auto may_be_end = [&](Vertex device) { return !avoided.contains(device); };
  std::set<std::vector<Vertex>> entered;
  for (const Vertex entry : members.devices) {
    if (!may_be_end(entry)) continue;
    // Behind a switch, one path for each NIC is enough. Where the devices are wired to each other, cutting every
    // cycle open at every device is what loads their links and the NICs evenly.
    const bool is_new_nic = entered.insert(router_.nics_of({members.node, entry})).second;
    if (!is_new_nic && rings.cycles.size() == 1) continue;
    for (Cycle path : rings.cycles) {
      std::ranges::rotate(path, std::ranges::find(path, entry));
      const auto exit = std::find_if(path.rbegin(), path.rend() - 1, may_be_end);
      if (exit != path.rend() - 1) std::iter_swap(exit, path.rbegin());
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

}  // namespace stepsim

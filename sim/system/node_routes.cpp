#include "sim/system/node_routes.hpp"

#include <algorithm>
#include <functional>

namespace stepsim {
namespace {

/// Bounds the memory that searches and routes hold in a very large node.
constexpr std::size_t most_remembered = 2'000'000;

bool is_switch_or_nic(const Part& part) {
  return part.kind == PartKind::hub || part.kind == PartKind::nic;
}

/// The switches and NICs that lie in no host's PCIe tree.
std::vector<bool> find_bridges(const Node& node) {
  std::vector<bool> is_bridge(node.parts().size());
  std::transform(node.parts().begin(), node.parts().end(), is_bridge.begin(), is_switch_or_nic);
  for (std::vector<Vertex> open = node.all(PartKind::host); !open.empty();) {
    const Vertex at = open.back();
    open.pop_back();
    for (const Arc& arc : node.graph().arcs(at)) {
      if (is_bridge[arc.to]) open.push_back(arc.to);
      is_bridge[arc.to] = false;
    }
  }
  return is_bridge;
}

}  // namespace

NodeRoutes::NodeRoutes(const Node& node, ByteRate nic_rate, std::vector<bool> dead_links)
    : node_(node),
      nic_rate_(nic_rate),
      dead_links_(std::move(dead_links)),
      is_bridge_(find_bridges(node)),
      nics_(node.parts().size()),
      hosts_(node.parts().size(), none) {
  dead_links_.resize(node.links().size());
}

const NodeRoute* NodeRoutes::find(Vertex from, Vertex to, RouteChoice choice) {
  return lookup(from, to, !lacks_peer_access(from, to), choice);
}

bool NodeRoutes::lacks_peer_access(Vertex from, Vertex to) const {
  const auto lacks = [](const Part& part, const Part& peer) {
    return part.kind == PartKind::device && !part.device().peer_access && peer.kind != PartKind::host;
  };
  return lacks(node_.parts()[from], node_.parts()[to]) || lacks(node_.parts()[to], node_.parts()[from]);
}

const NodeRoute* NodeRoutes::lookup(Vertex from, Vertex to, bool has_peer_access, RouteChoice choice) {
  const Transit around_hosts = has_peer_access ? Transit::switches : Transit::bridges;
  if (find_across_hub(from, to, around_hosts)) return &across_hub_;
  const std::int64_t key = 2 * (std::int64_t{from} * count_of(node_.parts()) + to) + (has_peer_access ? 1 : 0);
  auto entry = routes_.find(key);
  if (entry == routes_.end()) {
    Routes found = from == to ? Routes{NodeRoute()} : search(from, to, around_hosts);
    if (!found.shortest && has_peer_access) found = search(from, to, Transit::hosts);
    if (!found.shortest && !has_peer_access)
      found = {staged(from, to, RouteChoice::shortest), staged(from, to, RouteChoice::widest)};
    if (routes_.size() > most_remembered) routes_.clear();
    entry = routes_.emplace(key, std::move(found)).first;
  }
  const Routes& routes = entry->second;
  if (!routes.shortest) return nullptr;
  return choice == RouteChoice::widest && routes.wider ? &*routes.wider : &*routes.shortest;
}

bool NodeRoutes::passes_on(Vertex part, Transit transit) const {
  if (transit == Transit::bridges) return is_bridge_[part];
  return is_switch_or_nic(node_.parts()[part]) ||
         (transit == Transit::hosts && node_.parts()[part].kind == PartKind::host);
}

double NodeRoutes::width(const Arc& arc, Vertex source, Transit transit) const {
  const bool is_open = (arc.from == source || passes_on(arc.from, transit)) && !dead_links_[arc.link()];
  return is_open ? node_.capacities()[arc.direction] : 0;
}

/// Two parts that hang on one switch alone need no search, however many others it has.
bool NodeRoutes::find_across_hub(Vertex from, Vertex to, Transit transit) {
  const std::span<const Arc> out = node_.graph().arcs(from);
  const std::span<const Arc> back = node_.graph().arcs(to);
  if (from == to || out.size() != 1 || back.size() != 1 || out[0].to != back[0].to) return false;
  const Arc in{back[0].to, to, back[0].direction ^ 1};
  across_hub_.width = ByteRate(std::min(width(out[0], from, transit), width(in, from, transit)));
  across_hub_.shares.assign({{ResourceId(out[0].direction), 1}, {ResourceId(in.direction), 1}});
  const LinkSpec& first = *node_.links()[out[0].link()].spec;
  across_hub_.latency = first.overhead + first.latency + node_.links()[in.link()].spec->latency;
  across_hub_.hops = 2;
  return across_hub_.width > ByteRate(0);
}

NodeRoutes::Routes NodeRoutes::search(Vertex from, Vertex to, Transit transit) {
  const Graph& graph = node_.graph();
  const auto arc_width = [&](const Arc& arc) { return width(arc, from, transit); };
  if (searches_.size() * node_.parts().size() > most_remembered) searches_.clear();
  Search& search = searches_[{from, transit}];
  if (search.widths.empty()) search.widths = graph.widths_from(from, arc_width);
  const double widest = search.widths[to];
  if (widest == 0) return {};

  const auto shortest_over = [&](double least_width) {
    Approaches& approaches = search.by_least_width[least_width];
    if (approaches.empty()) {
      const auto wide_enough = [&](const Arc& arc) { return arc_width(arc) > 0 && arc_width(arc) >= least_width; };
      const std::vector<int> hops = graph.hops_from(from, wide_enough);
      approaches.resize(graph.size());
      for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
        for (const Arc& arc : graph.arcs(vertex)) {
          if (hops[arc.to] == hops[vertex] + 1 && wide_enough(arc)) approaches[arc.to].push_back(arc);
        }
      }
    }
    NodeRoute route = trace_back(approaches, from, to);
    route.through_host = transit == Transit::hosts;
    return route;
  };
  Routes routes{shortest_over(0)};
  const auto is_narrower = [&](const Demand& share) { return node_.capacities()[share.resource] < widest; };
  if (std::ranges::none_of(routes.shortest->shares, is_narrower)) return routes;
  // Several narrow paths side by side may carry more than the one widest.
  NodeRoute other = shortest_over(widest);
  if (other.width <= routes.shortest->width) return routes;
  other.is_shortest = other.hops == routes.shortest->hops;
  (other.is_shortest ? routes.shortest : routes.wider) = std::move(other);
  return routes;
}

/// The sender writes to the memory of the receiver's host, and the receiver reads from there, as in NCCL's SHM.
std::optional<NodeRoute> NodeRoutes::staged(Vertex from, Vertex to, RouteChoice choice) {
  const Vertex host = host_of(node_.parts()[to].kind == PartKind::device ? to : from);
  if (host == none) return std::nullopt;
  NodeRoute route{.through_host = true};
  for (const auto& [start, end] : {VertexPair(from, host), VertexPair(host, to)}) {
    const NodeRoute* leg = lookup(start, end, true, choice);
    if (leg == nullptr) return std::nullopt;
    route.shares.insert(route.shares.end(), leg->shares.begin(), leg->shares.end());
    route.latency += leg->latency;
    route.hops += leg->hops;
    route.is_shortest = route.is_shortest && leg->is_shortest;
  }
  if (const ResourceId memory = node_.parts()[host].memory; memory != none) route.shares.push_back({memory, 2});
  route.width = ByteRate(rate_alone(route.shares, node_.capacities()));
  return route;
}

NodeRoute NodeRoutes::trace_back(const Approaches& approaches, Vertex from, Vertex to) const {
  struct Passing {
    double share = 0;
    Seconds latency;
  };
  NodeRoute route;
  std::map<Vertex, Passing> front{{to, {.share = 1}}};
  for (; !front.contains(from); ++route.hops) {
    std::map<Vertex, Passing> behind;
    for (const auto& [vertex, traffic] : front) {
      const double share = traffic.share / count_of(approaches[vertex]);
      for (const Arc& arc : approaches[vertex]) {
        route.shares.push_back({ResourceId(arc.direction), share});
        Passing& earlier = behind[arc.from];
        earlier.share += share;
        const LinkSpec& link = *node_.links()[arc.link()].spec;
        const Seconds overhead = arc.from == from ? link.overhead : Seconds();
        earlier.latency = std::max(earlier.latency, traffic.latency + link.latency + overhead);
      }
    }
    front = std::move(behind);
  }
  route.latency = front[from].latency;
  route.width = ByteRate(rate_alone(route.shares, node_.capacities()));
  return route;
}

/// By the wiring alone, so that no change of a rate makes another part the nearest.
std::vector<NodeRoutes::Neighbour> NodeRoutes::nearest(Vertex part, PartKind kind) {
  std::vector<Neighbour> found;
  std::pair<bool, int> least;
  for (const Vertex candidate : node_.all(kind)) {
    const NodeRoute* route = lookup(part, candidate, true, RouteChoice::shortest);
    if (route == nullptr) continue;
    const std::pair distance(route->through_host, route->hops);
    if (found.empty() || distance < least) {
      found.clear();
      least = distance;
    }
    if (distance == least) found.push_back({candidate, lookup(part, candidate, true, RouteChoice::widest)->width});
  }
  return found;
}

/// Traffic is split evenly, so k NICs carry k times what the slowest does. This leaves out those that lower that.
std::vector<Vertex> NodeRoutes::nearest_nics(Vertex part) {
  std::vector<Neighbour> near = nearest(part, PartKind::nic);
  std::ranges::stable_sort(near, std::greater<>(), &Neighbour::width);
  const auto carried = [&](int count) { return std::min(near[count - 1].width, nic_rate_) * count; };
  int best = count_of(near);
  for (int count = best - 1; count > 0; --count) {
    if (carried(count) > carried(best)) best = count;
  }
  std::vector<Vertex> nics(best);
  std::ranges::transform(std::span(near).first(best), nics.begin(), &Neighbour::part);
  std::ranges::sort(nics);
  return nics;
}

const std::vector<Vertex>& NodeRoutes::nics_of(Vertex part) {
  std::optional<std::vector<Vertex>>& nics = nics_[part];
  if (!nics && node_.parts()[part].kind == PartKind::device) assign_nics();
  if (!nics) nics = nearest_nics(part);
  return *nics;
}

void NodeRoutes::assign_nics() {
  std::map<std::vector<Vertex>, std::vector<Vertex>> devices_near;
  for (const Vertex device : node_.all(PartKind::device)) devices_near[nearest_nics(device)].push_back(device);
  for (const auto& [nics, devices] : devices_near) {
    for (std::size_t index = 0; index < devices.size(); ++index) {
      const std::size_t first = index * nics.size() / devices.size();
      const std::size_t last = std::min(nics.size(), std::max(first + 1, (index + 1) * nics.size() / devices.size()));
      nics_[devices[index]].emplace(&nics.data()[first], &nics.data()[last]);
    }
  }
}

Vertex NodeRoutes::host_of(Vertex part) {
  const std::vector<Vertex>& hosts = node_.all(PartKind::host);
  if (hosts.size() <= 1) return hosts.empty() ? none : hosts.front();
  if (hosts_[part] == none) {
    const std::vector<Neighbour> near = nearest(part, PartKind::host);
    std::vector<Vertex> candidates;
    for (const auto& [host, width] : near) {
      if (width == std::ranges::max(near, {}, &Neighbour::width).width) candidates.push_back(host);
    }
    if (candidates.empty()) candidates = hosts;
    const std::size_t peers = node_.all(node_.parts()[part].kind).size();
    hosts_[part] = candidates[node_.index_of(part) * candidates.size() / peers];
  }
  return hosts_[part];
}

}  // namespace stepsim

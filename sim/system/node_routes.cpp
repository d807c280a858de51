#include "sim/system/node_routes.hpp"

#include <algorithm>
#include <tuple>

namespace stepsim {
namespace {

/// Bounds the memory that searches and routes hold in a very large node.
constexpr std::size_t most_remembered = 2'000'000;

}  // namespace

NodeRoutes::NodeRoutes(const Node& node, std::vector<bool> dead_links, std::vector<bool> dead_nics)
    : node_(node),
      dead_links_(std::move(dead_links)),
      dead_nics_(std::move(dead_nics)),
      nics_(node.parts().size()),
      hosts_(node.parts().size(), none) {}

const NodeRoute* NodeRoutes::find(Vertex from, Vertex to) {
  if (find_across_hub(from, to)) return &across_hub_;
  if (routes_.size() > most_remembered) routes_.clear();
  const auto [entry, is_new] = routes_.try_emplace(std::int64_t{from} * count_of(node_.parts()) + to);
  std::optional<NodeRoute>& route = entry->second;
  if (is_new) route = from == to ? NodeRoute{} : search(from, to, false);
  if (is_new && !route) route = search(from, to, true);
  return route ? &*route : nullptr;
}

double NodeRoutes::width(const Arc& arc, Vertex source, bool through_hosts) const {
  const PartKind kind = node_.parts()[arc.from].kind;
  const bool passes_on = kind == PartKind::hub || kind == PartKind::nic || (kind == PartKind::host && through_hosts);
  return (arc.from == source || passes_on) && !dead_links_[arc.link()] ? node_.capacities()[arc.direction] : 0;
}

/// Two parts that hang on one switch alone need no search, however many others it has.
bool NodeRoutes::find_across_hub(Vertex from, Vertex to) {
  const std::span<const Arc> out = node_.graph().arcs(from);
  const std::span<const Arc> back = node_.graph().arcs(to);
  if (from == to || out.size() != 1 || back.size() != 1 || out[0].to != back[0].to) return false;
  const Arc in{back[0].to, to, back[0].direction ^ 1};
  across_hub_.width = ByteRate(std::min(width(out[0], from, false), width(in, from, false)));
  across_hub_.shares.assign({{out[0].direction, 1}, {in.direction, 1}});
  const LinkSpec& first = *node_.links()[out[0].link()].spec;
  across_hub_.latency = first.overhead + first.latency + node_.links()[in.link()].spec->latency;
  across_hub_.hops = 2;
  return across_hub_.width > ByteRate(0);
}

std::optional<NodeRoute> NodeRoutes::search(Vertex from, Vertex to, bool through_hosts) {
  const Graph& graph = node_.graph();
  const auto arc_width = [&](const Arc& arc) { return width(arc, from, through_hosts); };
  if (searches_.size() * node_.parts().size() > most_remembered) searches_.clear();
  Search& search = searches_[{from, through_hosts}];
  if (search.widths.empty()) search.widths = graph.widths_from(from, arc_width);
  const double widest = search.widths[to];
  if (widest == 0) return std::nullopt;

  Approaches& approaches = search.by_least_width[widest];
  if (approaches.empty()) {
    const auto wide_enough = [&](const Arc& arc) { return arc_width(arc) >= widest; };
    const std::vector<int> hops = graph.hops_from(from, wide_enough);
    approaches.resize(graph.size());
    for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
      for (const Arc& arc : graph.arcs(vertex)) {
        if (hops[arc.to] == hops[vertex] + 1 && wide_enough(arc)) approaches[arc.to].push_back(arc);
      }
    }
  }
  NodeRoute route = trace_back(approaches, from, to);
  route.width = ByteRate(widest);
  route.through_host = through_hosts;
  return route;
}

NodeRoute NodeRoutes::trace_back(const Approaches& approaches, Vertex from, Vertex to) const {
  struct Traffic {
    double share = 0;
    Seconds latency;
  };
  NodeRoute route;
  std::map<Vertex, Traffic> front{{to, {.share = 1}}};
  for (; !front.contains(from); ++route.hops) {
    std::map<Vertex, Traffic> behind;
    for (const auto& [vertex, traffic] : front) {
      const double share = traffic.share / count_of(approaches[vertex]);
      for (const Arc& arc : approaches[vertex]) {
        route.shares.push_back({arc.direction, share});
        Traffic& earlier = behind[arc.from];
        earlier.share += share;
        const LinkSpec& link = *node_.links()[arc.link()].spec;
        const Seconds overhead = arc.from == from ? link.overhead : Seconds();
        earlier.latency = std::max(earlier.latency, traffic.latency + link.latency + overhead);
      }
    }
    front = std::move(behind);
  }
  route.latency = front[from].latency;
  return route;
}

std::vector<Vertex> NodeRoutes::nearest(Vertex part, PartKind kind) {
  std::vector<Vertex> found;
  std::tuple<bool, int, ByteRate> least;
  for (const Vertex candidate : node_.all(kind)) {
    const NodeRoute* route = kind == PartKind::nic && !nic_works(candidate) ? nullptr : find(part, candidate);
    if (route == nullptr) continue;
    const std::tuple distance(route->through_host, route->hops, -route->width);
    if (found.empty() || distance < least) {
      found.clear();
      least = distance;
    }
    if (distance == least) found.push_back(candidate);
  }
  return found;
}

const std::vector<Vertex>& NodeRoutes::nics_of(Vertex part) {
  std::optional<std::vector<Vertex>>& nics = nics_[part];
  if (!nics && node_.parts()[part].kind == PartKind::device) deal_nics();
  if (!nics) nics = nearest(part, PartKind::nic);
  return *nics;
}

void NodeRoutes::deal_nics() {
  std::map<std::vector<Vertex>, std::vector<Vertex>> devices_near;
  for (const Vertex device : node_.all(PartKind::device))
    devices_near[nearest(device, PartKind::nic)].push_back(device);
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
    std::vector<Vertex> candidates = nearest(part, PartKind::host);
    if (candidates.empty()) candidates = hosts;
    const std::size_t peers = node_.all(node_.parts()[part].kind).size();
    hosts_[part] = candidates[node_.index_of(part) * candidates.size() / peers];
  }
  return hosts_[part];
}

}  // namespace stepsim

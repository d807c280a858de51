#include "sim/system/network_routes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/core/digest.hpp"

namespace stepsim {

NetworkRoutes::NetworkRoutes(const System& system, std::uint64_t seed)
    : system_(system),
      network_(*system.network()),
      seed_(seed),
      amounts_(network_.graph().size()),
      latencies_(network_.graph().size()) {}

void NetworkRoutes::route(std::span<Crossing> crossings, Loads& loads) {
  if (network_.fabric().spec.routing == Routing::spread) return route_together(crossings, loads);
  for (Crossing& crossing : crossings) route_together({&crossing, 1}, loads);
}

void NetworkRoutes::route_together(std::span<Crossing> crossings, Loads& loads) {
  const auto attempt = [&](const std::vector<int>* distances) {
    hops_.clear();
    return network_.fabric().spec.routing == Routing::spread ? spread(crossings, distances)
                                                             : follow_one_path(crossings.front(), distances);
  };
  if (!attempt(nullptr)) {
    const std::vector<int>& distances = distances_to(crossings.front().to);
    for (const Crossing& crossing : crossings) {
      if (distances[crossing.from] < Graph::unreachable) continue;
      throw InputError({}, fmt::format("no route leads from {} to {}; add a link to the network, or mend a dead one",
                                       system_.network_name(crossing.from), system_.network_name(crossing.to)));
    }
    attempt(&distances);
  }
  // From the destination backward, so that each vertex learns the longest latency that lies ahead of it.
  std::ranges::reverse(hops_);
  for (const Hop& hop : hops_) {
    const Seconds latency = network_.fabric().links[hop.arc.link()].cable->latency + latencies_[hop.arc.to];
    latencies_[hop.arc.from] = std::max(latencies_[hop.arc.from], latency);
    loads.add(system_.in_network(hop.arc.direction), hop.amount);
  }
  for (Crossing& crossing : crossings) {
    const Arc& first = network_.graph().arcs(crossing.from).front();
    crossing.latency += network_.fabric().links[first.link()].cable->overhead + latencies_[crossing.from];
  }
  for (const Hop& hop : hops_) latencies_[hop.arc.from] = Seconds();
}

bool NetworkRoutes::spread(std::span<const Crossing> crossings, const std::vector<int>* distances) {
  const Vertex to = crossings.front().to;
  const std::vector<NetworkLink>& links = network_.fabric().links;
  int farthest = 0;
  const auto arrive = [&](Vertex vertex, double amount) {
    if (vertex == to) return;
    if (amounts_[vertex] == 0) {
      const int remaining = distances != nullptr ? (*distances)[vertex] : network_.topology().remaining(vertex, to);
      if (remaining >= count_of(waiting_)) waiting_.resize(remaining + 1);
      waiting_[remaining].push_back(vertex);
      farthest = std::max(farthest, remaining);
    }
    amounts_[vertex] += amount;
  };
  for (const Crossing& crossing : crossings) arrive(crossing.from, crossing.amount);
  bool through = true;
  for (int remaining = farthest; remaining > 0; --remaining) {
    for (const Vertex vertex : waiting_[remaining]) {
      const double amount = std::exchange(amounts_[vertex], 0);
      find_choices(vertex, to, distances);
      through = through && !choices_.empty();
      int cables = 0;
      for (const Arc& arc : choices_) cables += links[arc.link()].cables;
      for (const Arc& arc : choices_) {
        hops_.push_back({arc, amount * links[arc.link()].cables / cables});
        arrive(arc.to, hops_.back().amount);
      }
    }
    waiting_[remaining].clear();
  }
  return through;
}

bool NetworkRoutes::follow_one_path(const Crossing& crossing, const std::vector<int>* distances) {
  // D-mod-k reads the destination's number digit by digit, one digit at each level that offers a choice.
  std::uint64_t digits = crossing.to;
  const bool hashed = network_.fabric().spec.routing == Routing::ecmp && !crossing.follows_tree;
  for (Vertex at = crossing.from; at != crossing.to; at = hops_.back().arc.to) {
    find_choices(at, crossing.to, distances);
    if (choices_.empty()) return false;
    const std::uint64_t pick = hashed ? digest_of(seed_, crossing.from, crossing.to, at) : digits;
    hops_.push_back({choices_[pick % choices_.size()], crossing.amount});
    digits /= choices_.size();
  }
  return true;
}

void NetworkRoutes::find_choices(Vertex at, Vertex to, const std::vector<int>* distances) {
  choices_.clear();
  neighbours_.clear();
  network_.topology().next_hops(at, to, neighbours_);
  if (distances != nullptr) {
    for (const Arc& arc : network_.graph().arcs(at)) {
      if ((*distances)[arc.to] == (*distances)[at] - 1 && system_.is_alive(arc)) choices_.push_back(arc);
    }
    // A detour has no more ways on than the route that it replaces, or a dead link would add bandwidth.
    std::size_t usual = 0;
    for (const Vertex neighbour : neighbours_) usual += network_.graph().arcs(at, neighbour).size();
    if (usual > 0 && choices_.size() > usual) {
      std::ranges::rotate(choices_, choices_.begin() + to % count_of(choices_));
      choices_.resize(usual);
    }
    return;
  }
  for (const Vertex neighbour : neighbours_) {
    for (const Arc& arc : network_.graph().arcs(at, neighbour)) {
      if (system_.is_alive(arc)) choices_.push_back(arc);
    }
  }
}

const std::vector<int>& NetworkRoutes::distances_to(Vertex to) {
  constexpr std::size_t most_remembered = 32'000'000;
  if (distances_.size() * network_.graph().size() > most_remembered) distances_.clear();
  std::vector<int>& distances = distances_[to];
  if (distances.empty())
    distances = network_.graph().hops_from(to, [&](const Arc& arc) { return system_.is_alive(arc); });
  return distances;
}

}  // namespace stepsim

#include "sim/collective/cheapest_tour.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <optional>

#include "sim/core/demand.hpp"
#include "sim/core/names.hpp"
#include "sim/core/quantity.hpp"

namespace stepsim {
namespace {

constexpr int most_toured_in_node = 8;
constexpr int most_toured = 32;
constexpr double most_choices_of_entries = 4096;

/// The cheapest ways from one member through all the others in its node (Held and Karp, 1962).
class NodeTours {
 public:
  NodeTours(const HopCosts& costs, int first, int count, int entry)
      : costs_(costs), first_(first), count_(count), least_(count << count, unlimited) {
    least_[state(1U << (entry - first), entry - first)] = 0;
    for (unsigned visited = 1; visited < all(); ++visited) {
      for (int at = 0; at < count; ++at) {
        const double so_far = least_[state(visited, at)];
        if (so_far == unlimited) continue;
        for (unsigned left = all() & ~visited; left != 0; left &= left - 1) {
          const int next = std::countr_zero(left);
          double& least = least_[state(visited | 1U << next, next)];
          least = std::min(least, so_far + costs[first + at][first + next]);
        }
      }
    }
  }

  /// Of the way through the node and on to the member `next`, which may be `none`.
  [[nodiscard]] double cost(int next) const { return last_before(all(), next).first; }

  [[nodiscard]] Tour way(int next) const {
    Tour way(count_);
    unsigned visited = all();
    for (int place = count_ - 1; place >= 0; --place) {
      const int last = last_before(visited, next).second;
      visited ^= 1U << last;
      next = way[place] = first_ + last;
    }
    return way;
  }

 private:
  [[nodiscard]] unsigned all() const { return (1U << count_) - 1; }
  [[nodiscard]] int state(unsigned visited, int at) const { return static_cast<int>(visited) * count_ + at; }

  /// The least cost of visiting some members and going on to `next`, and the last of them on that way.
  [[nodiscard]] std::pair<double, int> last_before(unsigned visited, int next) const {
    std::pair best(unlimited, none);
    for (int at = 0; at < count_; ++at)
      best = std::min(best, {least_[state(visited, at)] + (next == none ? 0 : costs_[first_ + at][next]), at});
    return best;
  }

  const HopCosts& costs_;
  int first_;
  int count_;
  std::vector<double> least_;  ///< By the members visited, and the last of them.
};

int nodes_in(const TourShape& shape) {
  return count_of(shape.node_starts) - 1;
}

/// The node to which the last member of this one sends, or `none`.
int node_after(const TourShape& shape, int node) {
  if (shape.kind == TourKind::tree || (shape.kind == TourKind::chain && node + 1 == nodes_in(shape))) return none;
  return (node + 1) % nodes_in(shape);
}

/// One past the last member at which a tour may enter a node. A ring in one node is the same wherever it starts.
int end_of_entries(const TourShape& shape, int node) {
  const bool starts_at_0 = shape.kind == TourKind::chain || (shape.kind == TourKind::ring && nodes_in(shape) == 1);
  return node == 0 && starts_at_0 ? 1 : shape.node_starts[node + 1];
}

/// Counts through all the choices of an entry to each node. False after the last.
bool next_entries(const TourShape& shape, std::vector<int>& entries) {
  for (int node = 0; node < count_of(entries); ++node) {
    if (++entries[node] < end_of_entries(shape, node)) return true;
    entries[node] = shape.node_starts[node];
  }
  return false;
}

HopCosts both_ways(HopCosts costs) {
  for (int from = 0; from < count_of(costs); ++from) {
    for (int to = 0; to < from; ++to) costs[from][to] = costs[to][from] = costs[from][to] + costs[to][from];
  }
  return costs;
}

}  // namespace

std::vector<TourHop> TourShape::hops(const Tour& tour) const {
  std::vector<TourHop> hops;
  for (int place = 1; place < members(); ++place) {
    if (kind == TourKind::tree && is_among(place, node_starts)) continue;
    hops.push_back({tour[place - 1], tour[place]});
    if (kind == TourKind::tree) hops.push_back({tour[place], tour[place - 1]});
  }
  if (kind == TourKind::ring) hops.push_back({tour.back(), tour.front()});
  for (const auto& [a, b] : tree_edges) {
    hops.push_back({tour[node_starts[a]], tour[node_starts[b]], 0.5});
    hops.push_back({tour[node_starts[b]], tour[node_starts[a]], 0.5});
  }
  return hops;
}

std::vector<TourHop> TourShape::possible_hops() const {
  std::vector<TourHop> hops;
  const auto join = [&](int a, int b) {
    for (int from = node_starts[a]; from < node_starts[a + 1]; ++from) {
      for (int to = node_starts[b]; to < node_starts[b + 1]; ++to) {
        if (from != to) hops.push_back({from, to});
      }
    }
  };
  for (int a = 0; a < nodes_in(*this); ++a) {
    for (int b = 0; b < nodes_in(*this); ++b) {
      const bool in_tree = is_among(VertexPair(a, b), tree_edges) || is_among(VertexPair(b, a), tree_edges);
      if (a == b || (kind == TourKind::tree ? in_tree : b == (a + 1) % nodes_in(*this))) join(a, b);
    }
  }
  return hops;
}

bool TourShape::is_searchable() const {
  double choices = 1;
  for (int node = 0; node < nodes_in(*this); ++node) {
    const int count = node_starts[node + 1] - node_starts[node];
    if (count > most_toured_in_node) return false;
    choices *= count;
  }
  return members() > 2 && members() <= most_toured && choices > 1 && choices <= most_choices_of_entries;
}

Tour cheapest_tour(const TourShape& shape, const HopCosts& costs) {
  const HopCosts paid = shape.kind == TourKind::tree ? both_ways(costs) : costs;
  const int nodes = nodes_in(shape);
  std::vector<std::optional<NodeTours>> from_entry(shape.members());
  for (int node = 0; node < nodes; ++node) {
    const int first = shape.node_starts[node];
    for (int entry = first; entry < end_of_entries(shape, node); ++entry)
      from_entry[entry].emplace(paid, first, shape.node_starts[node + 1] - first, entry);
  }
  const auto entry_after = [&](const std::vector<int>& entries, int node) {
    return node_after(shape, node) == none ? none : entries[node_after(shape, node)];
  };
  std::vector<int> entries(shape.node_starts.begin(), shape.node_starts.end() - 1);
  std::vector<int> best;
  double least = unlimited;
  do {
    double cost = 0;
    for (int node = 0; node < nodes; ++node) cost += from_entry[entries[node]]->cost(entry_after(entries, node));
    for (const auto& [a, b] : shape.tree_edges) cost += paid[entries[a]][entries[b]] / 2;
    if (cost < least) best = entries;
    least = std::min(least, cost);
  } while (next_entries(shape, entries));
  Tour tour;
  for (int node = 0; node < count_of(best); ++node)
    std::ranges::copy(from_entry[best[node]]->way(entry_after(best, node)), std::back_inserter(tour));
  return tour;
}

}  // namespace stepsim

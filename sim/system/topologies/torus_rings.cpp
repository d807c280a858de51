#include "sim/system/topologies/torus_rings.hpp"

#include <algorithm>

#include "sim/core/random.hpp"

namespace stepsim {
namespace {

/// Each link starts with the colour of its dimension, so that a colour is many short cycles. Where opposite sides of
/// a square have equal colours, swapping the two colours leaves every node with two links of each, and joins the
/// cycles that those sides were on. Swaps go on until each colour is one cycle.
class Recolouring {
 public:
  explicit Recolouring(std::vector<int> shape)
      : shape_(std::move(shape)), axes_(count_of(shape_)), strides_(axes_), cycles_(axes_) {
    for (int axis = axes_ - 1; axis >= 0; --axis) {
      strides_[axis] = nodes_;
      nodes_ *= shape_[axis];
    }
    links_.resize(static_cast<std::size_t>(nodes_) * axes_);
    for (int index = 0; index < count_of(links_); ++index) links_[index].colour = index % axes_;
    for (int colour = 0; colour < axes_; ++colour) trace(colour);
  }

  std::vector<Cycle> search() {
    constexpr int most_rounds = 2000;
    Random random(0);
    for (int round = 0; round < std::max(8, std::min(most_rounds, 4'000'000 / nodes_)); ++round) {
      const std::vector<Square> neutral = join_cycles();
      if (std::ranges::all_of(cycles_, [](const std::vector<Cycle>& cycles) { return cycles.size() == 1; })) {
        std::vector<Cycle> result;
        std::ranges::transform(cycles_, std::back_inserter(result),
                               [](const std::vector<Cycle>& one) { return one.front(); });
        return result;
      }
      // A swap that gains nothing may open the way for one that does.
      if (!neutral.empty()) swap(neutral[random.below(count_of(neutral))]);
    }
    return {};
  }

 private:
  /// From a node to the next along an axis.
  struct Link {
    int colour = 0;
    int cycle = none;
    bool forward = true;  ///< The way in which its cycle crosses it.
  };
  /// Its links: two opposite ones, and then the other two.
  using Square = std::array<int, 4>;

  [[nodiscard]] int step(int node, int axis, int heading) const {
    const int here = node / strides_[axis] % shape_[axis];
    return node + ((here + heading + shape_[axis]) % shape_[axis] - here) * strides_[axis];
  }

  /// Makes every swap that lowers the number of cycles. If there is none, returns those that leave it as it is.
  std::vector<Square> join_cycles() {
    std::vector<Square> neutral;
    bool gained = false;
    for (int node = 0; node < nodes_; ++node) {
      for (int i = 0; i < axes_; ++i) {
        for (int j = i + 1; j < axes_; ++j) {
          const Square square{node * axes_ + i, step(node, j, 1) * axes_ + i, node * axes_ + j,
                              step(node, i, 1) * axes_ + j};
          const int change = change_by(square);
          if (change == 0) neutral.push_back(square);
          if (change < 0) swap(square);
          gained = gained || change < 0;
        }
      }
    }
    return gained ? std::vector<Square>() : neutral;
  }

  /// In the number of cycles; positive too where the colours do not allow a swap.
  [[nodiscard]] int change_by(const Square& square) const {
    const auto colour = [&](int side) { return links_[square[side]].colour; };
    if (colour(0) != colour(1) || colour(2) != colour(3) || colour(0) == colour(2)) return 1;
    const auto of_sides = [](const Link& a, const Link& b) {
      if (a.cycle != b.cycle) return -1;
      return a.forward == b.forward ? 0 : 1;
    };
    return of_sides(links_[square[0]], links_[square[1]]) + of_sides(links_[square[2]], links_[square[3]]);
  }

  void swap(const Square& square) {
    std::swap(links_[square[0]].colour, links_[square[2]].colour);
    std::swap(links_[square[1]].colour, links_[square[3]].colour);
    trace(links_[square[0]].colour);
    trace(links_[square[2]].colour);
  }

  void trace(int colour) {
    for (Link& link : links_) {
      if (link.colour == colour) link.cycle = none;
    }
    cycles_[colour].clear();
    for (int start = 0; start < nodes_; ++start) {
      Cycle cycle;
      for (int at = leave(start, colour); at != none; at = leave(at, colour)) cycle.push_back(at);
      if (!cycle.empty()) cycles_[colour].push_back(std::move(cycle));
    }
  }

  /// Takes a link of this colour that no cycle has yet, and returns its other end, or `none`.
  int leave(int node, int colour) {
    for (int axis = 0; axis < axes_; ++axis) {
      for (const bool forward : {true, false}) {
        const int other = step(node, axis, forward ? 1 : -1);
        Link& link = links_[(forward ? node : other) * axes_ + axis];
        if (link.colour != colour || link.cycle != none) continue;
        link = {colour, count_of(cycles_[colour]), forward};
        return other;
      }
    }
    return none;
  }

  std::vector<int> shape_;
  int axes_;
  int nodes_ = 1;
  std::vector<int> strides_;
  std::vector<Link> links_;
  std::vector<std::vector<Cycle>> cycles_;  ///< By colour.
};

}  // namespace

std::vector<Cycle> split_torus_into_cycles(std::vector<int> shape) {
  // Each swap retraces two colours, so the search costs about the nodes times the cycles that it starts with.
  constexpr double most_work = 3e7;
  std::erase(shape, 1);
  double nodes = 1;
  double cycles_per_node = 0;
  for (const int extent : shape) {
    nodes *= extent;
    cycles_per_node += 1.0 / extent;
  }
  if (is_among(2, shape) || nodes * nodes * cycles_per_node > most_work) return {};
  return Recolouring(std::move(shape)).search();
}

}  // namespace stepsim

#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "sim/core/digest.hpp"

namespace stepsim {

/// A seeded stream of random numbers. The distributions of <random> differ between standard libraries; these do not.
/// Seed each use with a digest of what it is for, so that adding one leaves the others unchanged.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  std::uint64_t bits() { return scramble(state_++); }

  /// In (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }

  /// In [0, count).
  int below(int count) { return static_cast<int>(bits() % static_cast<std::uint64_t>(count)); }

  /// A log-normal factor with mean one and standard deviation `spread`, by the Box-Muller transform.
  double factor(double spread) {
    const double variance = std::log1p(spread * spread);
    const double radius = std::sqrt(-2 * variance * std::log(uniform()));
    return std::exp(radius * std::cos(2 * std::numbers::pi * uniform()) - variance / 2);
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (int left = static_cast<int>(items.size()); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace stepsim

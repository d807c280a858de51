#pragma once

#include <utility>
#include <vector>

#include "sim/core/demand.hpp"

namespace stepsim {

/// Sums amounts by resource, at a cost that depends on the resources touched and not on all that there are.
class Loads {
 public:
  explicit Loads(std::size_t resources) : amounts_(resources) {}

  /// `resource` may be `none`.
  void add(ResourceId resource, double amount) {
    if (amount == 0 || resource == none) return;
    if (amounts_[resource] == 0) touched_.push_back(resource);
    amounts_[resource] += amount;
  }

  /// Returns the sums, each times `scale`, and starts afresh.
  std::vector<Demand> take(double scale = 1) {
    std::vector<Demand> demands;
    demands.reserve(touched_.size());
    for (const ResourceId resource : touched_)
      demands.push_back({resource, std::exchange(amounts_[resource], 0) * scale});
    touched_.clear();
    return demands;
  }

 private:
  std::vector<double> amounts_;
  std::vector<ResourceId> touched_;
};

}  // namespace stepsim

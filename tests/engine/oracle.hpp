#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/core/demand.hpp"
#include "sim/core/names.hpp"
#include "sim/core/quantity.hpp"

namespace stepsim::test {

struct Claim {
  std::vector<Demand> demands;
  double ceiling = unlimited;
};

inline std::vector<double> loads_of(int resources, const std::vector<Claim>& claims, const std::vector<double>& rates) {
  std::vector<double> loads(resources);
  for (int claim = 0; claim < count_of(claims); ++claim) {
    for (const Demand& demand : claims[claim].demands) loads[demand.resource] += demand.weight * rates[claim];
  }
  return loads;
}

/// Max-min fair rates by the textbook: raise all rates together, and fix each when it meets a limit.
inline std::vector<double> fair_rates(const std::vector<double>& capacities, const std::vector<Claim>& claims) {
  std::vector<double> rates(claims.size(), 0);
  std::vector<double> rising(claims.size(), 1);
  for (int round = 0; round < count_of(claims); ++round) {
    const std::vector<double> taken = loads_of(count_of(capacities), claims, rates);
    const std::vector<double> weights = loads_of(count_of(capacities), claims, rising);
    int tightest = none;
    for (int claim = 0; claim < count_of(claims); ++claim) {
      if (rising[claim] == 0) continue;
      rates[claim] = claims[claim].ceiling;
      for (const Demand& demand : claims[claim].demands) {
        const double left = std::max(0.0, capacities[demand.resource] - taken[demand.resource]);
        rates[claim] = std::min(rates[claim], left / weights[demand.resource]);
      }
      if (tightest == none || rates[claim] < rates[tightest]) tightest = claim;
    }
    rising[tightest] = 0;
    for (int claim = 0; claim < count_of(claims); ++claim) {
      if (rising[claim] > 0) rates[claim] = 0;
    }
  }
  return rates;
}

}  // namespace stepsim::test

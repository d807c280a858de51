#include "sim/engine/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sim/core/names.hpp"

namespace stepsim {
namespace {

/// Relative differences below this are rounding, and are not passed on.
constexpr double rounding = 1e-13;
constexpr double overdrawn = 1 + 1e-12;

}  // namespace

FairShare::FairShare(std::span<const double> capacities) : seats_(capacities.size()), tolerance_(rounding) {
  resources_.reserve(capacities.size());
  for (const double capacity : capacities) resources_.push_back({.capacity = capacity});
}

void FairShare::add(int consumer, std::span<const Demand> demands, double ceiling) {
  if (consumer >= count_of(consumers_)) {
    consumers_.resize(consumer + 1);
    seat_numbers_.resize(consumer + 1);
  }
  Consumer& added = consumers_[consumer];
  added = {.demands = demands, .ceiling = ceiling, .present = true, .reported = added.reported};
  const Limit limit = limit_apart_from(added, none);
  added.rate = limit.rate;
  added.bottleneck = limit.resource;
  std::vector<int>& numbers = seat_numbers_[consumer];
  numbers.clear();
  for (const auto& [resource, weight] : demands) {
    seats_[resource].push_back({consumer, count_of(numbers), weight});
    numbers.push_back(count_of(seats_[resource]) - 1);
    resources_[resource].load += weight * added.rate;
    review(resource, added.rate);
  }
  report(consumer);
}

void FairShare::remove(int consumer) {
  Consumer& removed = consumers_[consumer];
  for (int demand = 0; demand < count_of(removed.demands); ++demand) {
    const auto& [resource, weight] = removed.demands[demand];
    std::vector<Seat>& seats = seats_[resource];
    const int number = seat_numbers_[consumer][demand];
    seats[number] = seats.back();
    seat_numbers_[seats[number].consumer][seats[number].demand] = number;
    seats.pop_back();
    if (seats.empty()) {
      resources_[resource].load = 0;
      resources_[resource].level = unlimited;
    } else {
      resources_[resource].load -= weight * removed.rate;
      review(resource, removed.rate);
    }
  }
  removed.present = false;
}

void FairShare::set_capacity(ResourceId resource, double capacity) {
  if (resources_[resource].capacity == capacity) return;
  resources_[resource].capacity = capacity;
  review(resource, 0);
}

std::span<const int> FairShare::solve() {
  // In exact arithmetic the repair ends by itself. Widening the tolerance makes sure that it ends in floating point.
  const std::size_t patience = 1000 + 100 * resources_.size();
  for (std::size_t visits = 1; !queue_.empty(); ++visits) {
    std::ranges::pop_heap(queue_, std::greater<>());
    const ResourceId resource = queue_.back().second;
    queue_.pop_back();
    resources_[resource].queued = false;
    relevel(resource);
    if (visits % patience == 0) tolerance_ *= 10;
  }
  tolerance_ = rounding;
  answer_.clear();
  for (const int consumer : changed_) {
    consumers_[consumer].reported = false;
    if (consumers_[consumer].present) answer_.push_back(consumer);
  }
  changed_.clear();
  return answer_;
}

FairShare::Limit FairShare::limit_apart_from(const Consumer& consumer, ResourceId resource) const {
  Limit limit{consumer.ceiling, none};
  for (const Demand& demand : consumer.demands) {
    const double level = resources_[demand.resource].level;
    if (level < limit.rate && demand.resource != resource) limit = {level, demand.resource};
  }
  return limit;
}

/// Solves sum(weight x min(limit, level)) = capacity. The sum is concave and piecewise linear in the level, so
/// Newton's method lands below the root after one step, and on it once no further seat drops out.
double FairShare::fill_level(ResourceId resource) const {
  const std::vector<Seat>& seats = seats_[resource];
  double level = resources_[resource].level < unlimited ? resources_[resource].level : 0;
  int held_before = none;
  for (int step = 0;; ++step) {
    double left = resources_[resource].capacity;
    double weight = 0;
    int held = 0;
    for (std::size_t seat = 0; seat < seats.size(); ++seat) {
      const bool is_held = limits_[seat].rate < level;
      left -= is_held ? seats[seat].weight * limits_[seat].rate : 0;
      weight += is_held ? 0 : seats[seat].weight;
      held += is_held ? 1 : 0;
    }
    if (held == held_before || (step > 1 && (held < held_before || weight == 0))) return level;
    level = weight > 0 ? std::max(0.0, left / weight) : 0;
    held_before = held;
  }
}

void FairShare::relevel(ResourceId resource) {
  const std::vector<Seat>& seats = seats_[resource];
  if (limits_.size() < seats.size()) limits_.resize(seats.size());
  double wanted = 0;
  for (std::size_t seat = 0; seat < seats.size(); ++seat) {
    const Consumer& consumer = consumers_[seats[seat].consumer];
    limits_[seat] = consumer.bottleneck == resource ? limit_apart_from(consumer, resource)
                                                    : Limit{consumer.rate, consumer.bottleneck};
    wanted += seats[seat].weight * limits_[seat].rate;
  }
  const double level = wanted > resources_[resource].capacity * overdrawn ? fill_level(resource) : unlimited;
  resources_[resource].level = level;
  double load = 0;
  for (std::size_t seat = 0; seat < seats.size(); ++seat) {
    Consumer& consumer = consumers_[seats[seat].consumer];
    const Limit limit = level < limits_[seat].rate ? Limit{level, resource} : limits_[seat];
    consumer.bottleneck = limit.resource;
    if (std::abs(limit.rate - consumer.rate) > tolerance_ * consumer.rate) {
      change_rate(seats[seat].consumer, limit.rate, resource);
    }
    load += seats[seat].weight * consumer.rate;
  }
  resources_[resource].load = load;
}

void FairShare::change_rate(int consumer, double rate, ResourceId cause) {
  Consumer& changing = consumers_[consumer];
  const double change = rate - changing.rate;
  changing.rate = rate;
  for (const auto& [resource, weight] : changing.demands) {
    if (resource == cause) continue;
    resources_[resource].load += weight * change;
    review(resource, rate);
  }
  report(consumer);
}

/// Queues a resource whose load has moved, unless it had room and still has. Low levels go first, since higher
/// ones depend on them; the order affects only how many visits the repair takes.
inline void FairShare::review(ResourceId resource, double near_level) {
  Resource& reviewed = resources_[resource];
  const bool full = reviewed.level < unlimited;
  if (reviewed.queued || (!full && reviewed.load <= reviewed.capacity * overdrawn)) return;
  reviewed.queued = true;
  queue_.emplace_back(full ? reviewed.level : near_level, resource);
  std::ranges::push_heap(queue_, std::greater<>());
}

inline void FairShare::report(int consumer) {
  if (!std::exchange(consumers_[consumer].reported, true)) changed_.push_back(consumer);
}

}  // namespace stepsim

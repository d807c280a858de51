#include "sim/study/plan/frontier.hpp"

#include <algorithm>

namespace stepsim {
namespace {

constexpr auto comes_later = [](const Frontier::Entry& one, const Frontier::Entry& other) {
  return std::pair(one.estimate, one.candidate) > std::pair(other.estimate, other.candidate);
};

}  // namespace

void Frontier::push(int candidate, const Choice& choice, Seconds bound) {
  const bool can_win = beats(bound, best_);
  std::vector<Entry>& heap = can_win ? contenders_ : beaten_;
  heap.push_back({candidate, &choice, bound, can_win ? bound * slack_of(choice) : bound});
  std::ranges::push_heap(heap, comes_later);
}

Frontier::Entry Frontier::pop() {
  std::vector<Entry>& heap = has_contenders() ? contenders_ : beaten_;
  std::ranges::pop_heap(heap, comes_later);
  const Entry first = heap.back();
  heap.pop_back();
  return first;
}

void Frontier::learn(const Choice& choice, Seconds bound, Seconds time) {
  best_ = std::min(best_, time);
  if (bound == Seconds(0) || !time.limited()) return;
  for (Slack* slack : {&by_schedule_[choice.schedule], &by_degrees_and_schedule_[{choice.degrees, choice.schedule}]})
    *slack = {std::min(slack->least, time / bound), slack->runs + 1};
}

void Frontier::reorder() {
  for (const Entry& entry : std::exchange(contenders_, {})) push(entry.candidate, *entry.choice, entry.bound);
}

Seconds Frontier::lowest_bound() const {
  return has_contenders() ? std::ranges::min(contenders_, {}, &Entry::bound).bound : Seconds(unlimited);
}

double Frontier::slack_of(const Choice& choice) const {
  const auto of_schedule = by_schedule_.find(choice.schedule);
  if (of_schedule == by_schedule_.end()) return 1;
  const double prior = of_schedule->second.with_prior(1);
  const auto own = by_degrees_and_schedule_.find({choice.degrees, choice.schedule});
  return own == by_degrees_and_schedule_.end() ? prior : own->second.with_prior(prior);
}

}  // namespace stepsim

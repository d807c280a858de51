#include "sim/collective/cycle_packing.hpp"

#include <algorithm>
#include <numeric>

namespace stepsim {
namespace {

/// Lays cycles one after another, member by member, and backtracks across them.
class Packing {
 public:
  explicit Packing(LaneTable lanes) : lanes_(std::move(lanes)), members_(count_of(lanes_)) {
    for (const std::vector<int>& row : lanes_)
      most_possible_ = std::min(most_possible_, std::reduce(row.begin(), row.end()));
  }

  std::vector<Cycle> search() {
    begin_cycle();
    return best_;
  }

 private:
  [[nodiscard]] bool done() const { return count_of(best_) >= most_possible_ || steps_left_ <= 0; }

  void begin_cycle() {
    if (laid_.size() > best_.size()) best_ = laid_;
    if (done()) return;
    laid_.push_back({0});
    extend(1U);
    laid_.pop_back();
  }

  void extend(unsigned visited) {
    --steps_left_;
    const int at = laid_.back().back();
    if (count_of(laid_.back()) == members_) {
      if (lanes_[at][0] == 0) return;
      --lanes_[at][0];
      begin_cycle();
      ++lanes_[at][0];
      return;
    }
    for (int step = 1; step < members_ && !done(); ++step) {
      const int next = (at + step) % members_;
      if (lanes_[at][next] == 0 || (visited >> next & 1U) != 0) continue;
      --lanes_[at][next];
      laid_.back().push_back(next);
      extend(visited | 1U << next);
      laid_.back().pop_back();
      ++lanes_[at][next];
    }
  }

  LaneTable lanes_;
  int members_;
  int most_possible_ = 64;
  int steps_left_ = 400'000;
  std::vector<Cycle> laid_;
  std::vector<Cycle> best_;
};

}  // namespace

std::vector<Cycle> pack_cycles(LaneTable lanes) {
  return Packing(std::move(lanes)).search();
}

}  // namespace stepsim

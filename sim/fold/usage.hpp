#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/demand.hpp"
#include "sim/core/names.hpp"

namespace stepsim {

/// Lists of demands, stored end to end.
class PatternList {
 public:
  int add(std::span<const Demand> pattern) {
    demands_.insert(demands_.end(), pattern.begin(), pattern.end());
    ends_.push_back(demands_.size());
    return size() - 1;
  }

  [[nodiscard]] int size() const { return count_of(ends_) - 1; }
  [[nodiscard]] std::span<const Demand> operator[](int pattern) const {
    return std::span(demands_).subspan(ends_[pattern], ends_[pattern + 1] - ends_[pattern]);
  }

 private:
  std::vector<Demand> demands_;
  std::vector<std::size_t> ends_{0};
};

/// Who can draw on which resources. A user is a rank, a communicator or a flow, and has one pattern of demands for
/// each kind of activity that it starts. This is all that folding needs to know.
struct Usage {
  struct User {
    /// Covers all that sets it apart other than its resources and its ties. Equal users have as many patterns.
    std::uint64_t signature = 0;
    int first_pattern = 0;
    int patterns = 0;
  };
  /// A rank is a member of a communicator.
  struct Membership {
    int rank = 0;
    int group = 0;
    bool receives = false;
  };

  std::vector<User> users;
  PatternList patterns;
  std::vector<Membership> memberships;

  int add_user(std::uint64_t signature, std::span<const std::vector<Demand>> its_patterns) {
    users.push_back({signature, patterns.size(), count_of(its_patterns)});
    for (const std::vector<Demand>& pattern : its_patterns) patterns.add(pattern);
    return count_of(users) - 1;
  }
};

}  // namespace stepsim

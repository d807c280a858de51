#pragma once

#include <functional>
#include <map>
#include <vector>

#include "sim/core/names.hpp"

namespace stepsim {

/// Fills a list, which must outlive it, with distinct items.
template <class Item>
class Numbering {
 public:
  explicit Numbering(std::vector<Item>& items) : items_(items) {}

  /// The item's place in the list, to which it is added if it is new.
  template <class Key>
  int operator()(const Key& item) {
    if (const auto found = numbers_.find(item); found != numbers_.end()) return found->second;
    return numbers_.emplace(items_.emplace_back(item), count_of(numbers_)).first->second;
  }

 private:
  std::vector<Item>& items_;
  std::map<Item, int, std::less<>> numbers_;
};

}  // namespace stepsim

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/core/names.hpp"

namespace stepsim {

/// The ops that have one pattern of demands, and whose bytes are therefore counted together.
class OpNames {
 public:
  void add(std::string_view name) {
    constexpr int most_named = 3;
    if (count_of(names_) > most_named || is_among(name, names_)) return;
    names_.emplace_back(count_of(names_) < most_named ? name : "others");
  }

  [[nodiscard]] std::string in_words() const { return list_in_words(names_); }

 private:
  std::vector<std::string> names_;
};

}  // namespace stepsim

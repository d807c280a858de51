#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/calibrate/measurements.hpp"

namespace stepsim {

/// The rows that meet all of some conditions, written as in `source=mine,time_us<100`.
class RowFilter {
 public:
  /// Throws if the text is no such list.
  explicit RowFilter(const std::string& text);

  /// Forgets what the matching rows measured, so that no fit sees them. Returns how many they are.
  int skip_in(Measurements& table) const;

 private:
  struct Condition {
    std::string column;
    std::string equal_to;
    std::optional<double> below;

    [[nodiscard]] bool holds_for(const Row& row) const;
  };

  std::vector<Condition> conditions_;
};

}  // namespace stepsim

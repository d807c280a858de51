#pragma once

#include <functional>
#include <string>
#include <vector>

namespace stepsim::test {

/// One parser. It must take any bytes: an InputError is its right, and anything else a bug.
struct FuzzTarget {
  std::string name;  ///< Its seeds are in seeds/NAME, and an importer's also in tests/io/imports.
  std::function<void(const std::string&)> parse;

  /// Returns whether the bytes were accepted.
  [[nodiscard]] bool accepts(const std::string& bytes) const;
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace stepsim::test

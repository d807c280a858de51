#include "sim/core/parallel.hpp"

#include <stdexcept>

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

TEST_CASE("Parallel work does each index once", "[core]") {
  for (const int count : {0, 1, 1000}) {
    std::vector<int> calls(count);
    for_each_in_parallel(count, [&](int index) { ++calls[index]; });
    CHECK(calls == std::vector<int>(count, 1));
  }
}

TEST_CASE("Parallel work throws the failure of the lowest index", "[core]") {
  const auto work = [](int index) {
    if (index >= 7) throw std::runtime_error(std::to_string(index));
  };
  for (int attempt = 0; attempt < 20; ++attempt) CHECK_THROWS_WITH(for_each_in_parallel(100, work), "7");
}

}  // namespace
}  // namespace stepsim::test

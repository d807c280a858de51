#include "sim/core/names.hpp"

#include "tests/support/support.hpp"

namespace stepsim::test {

TEST_CASE("A suggestion is the nearest spelling, or else all the choices", "[core]") {
  CHECK_THAT(suggest("bandwith", {"latency", "bandwidth"}), says("did you mean 'bandwidth'?"));
  CHECK_THAT(suggest("zzz", {"latency", "bandwidth"}), says("latency") && says("bandwidth"));
}

}  // namespace stepsim::test

#include "sim/core/time.hpp"

#include "tests/support/support.hpp"

namespace stepsim::test {

TEST_CASE("The clock adds exactly, and refuses to overflow", "[core]") {
  Time sum;
  for (int count = 0; count < 1000; ++count) sum += Time(Seconds(0.1));
  CHECK(sum.ticks() == 100'000'000'000'000);
  const Time sixty_days(Seconds(60 * 86400));
  CHECK_THROWS_AS(sixty_days + sixty_days, InputError);
  CHECK_THROWS_AS(Time(Seconds(107 * 86400)), InputError);
  CHECK(sixty_days.after(sixty_days.seconds()) == Time::never());
}

}  // namespace stepsim::test

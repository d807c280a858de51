#include "sim/core/time.hpp"

#include "sim/core/error.hpp"

namespace stepsim {

void throw_clock_overflow() {
  throw InputError({}, "the run would pass the clock's limit of 106 days; check the units, or simulate fewer steps");
}

}  // namespace stepsim

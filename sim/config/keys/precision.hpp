#pragma once

#include "sim/scenario/scenario.hpp"

namespace stepsim {

/// A model cannot multiply in a narrow type that no device has, such as fp8 on an A100. It multiplies in the next wider
/// one, with a warning. Inference still stores its weights narrow, as serving stacks do.
void widen_missing_precisions(Scenario& scenario);

}  // namespace stepsim

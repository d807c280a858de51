#pragma once

#include "sim/workload/layout.hpp"

namespace stepsim {

/// Warns of each key that is stated but cannot have an effect on this model in this layout.
void warn_of_idle_keys(const TrainingSpec& spec, const Layout& layout, const StepPlan& steps, Warnings& warnings);
void warn_of_idle_keys(const InferenceSpec& spec, const Layout& layout, Warnings& warnings);

}  // namespace stepsim

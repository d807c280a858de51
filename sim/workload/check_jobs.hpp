#pragma once

#include "sim/scenario/scenario.hpp"

namespace stepsim {

/// Refuses the jobs that are wrong on any system, and warns of keys that have no effect on them. The builders count on
/// it, and check only what depends on the devices that a job gets.
void check_jobs(const Scenario& scenario, Warnings& warnings);

}  // namespace stepsim

#pragma once

#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"
#include "sim/study/study.hpp"

// A setting that swaps the node or the device leaves the file's other keys as they are. But `nodes` and the prices were
// written for the old hardware, and a study that took them over would compare unlike things.

namespace stepsim {

/// Whether any of them may bring another node, device or network link.
bool may_swap_hardware(const std::vector<std::string>& settings);

/// `run.settings` have turned `before` into `changed`. Returns the further settings that give each job as many devices
/// as it had, and that take the old device's prices off a new one, unless `run.settings` state those themselves.
/// They are added to the run too, with notes that say so. With `plans`, the jobs' layouts are still open.
std::vector<std::string> keep_like_for_like(const Scenario& before, const Scenario& changed, StudyRun& run,
                                            bool plans = false);

}  // namespace stepsim

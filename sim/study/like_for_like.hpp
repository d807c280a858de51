#pragma once

#include <string>
#include <vector>

#include "sim/scenario/change.hpp"
#include "sim/study/study.hpp"

// A setting that swaps the node or the device leaves the file's other keys as they are. But `nodes` and the prices were
// written for the old hardware, and a study that took them over would compare unlike things.

namespace stepsim {

/// The paths, such as `system.nodes`, to which the user's settings give a value, by themselves or inside a mapping.
using SetKeys = std::vector<std::string>;

/// Whether they may bring another node, device or network link.
bool may_swap_hardware(const SetKeys& keys);

/// The user has turned `before` into `after` by setting `keys`. Returns the changes that give each job as many devices
/// as it had, and that take the old device's prices off a new one, unless the user has set those too. `run` gets their
/// settings, and notes that say so. With `plans`, the jobs' layouts are still open.
Changes keep_like_for_like(const Scenario& before, const Scenario& after, const SetKeys& keys, StudyRun& run,
                           bool plans = false);

}  // namespace stepsim

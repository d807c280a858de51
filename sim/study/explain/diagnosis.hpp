#pragma once

#include <string>
#include <vector>

#include "sim/study/explain/changes.hpp"

namespace stepsim {

struct Bottleneck {
  Limit limit = Limit::compute;
  /// Shared: the network, a shared store, or anything in which other ranks or jobs hold the work back.
  bool is_shared = false;
  Term term = Term::compute;
  std::string resource;
  double share = 0;  ///< Of the critical path.
  std::string text;
};

/// The memory if the job does not fit, and otherwise the limit under which the critical path spends the most time.
Bottleneck find_bottleneck(const Patient& patient);

// Each of these is a sentence or two, or empty if there is nothing worth saying.

std::string about_idle_gpus(const Patient& patient);
std::string about_checkpoints(const Patient& patient);
std::string about_busiest_link(const Patient& patient);

}  // namespace stepsim

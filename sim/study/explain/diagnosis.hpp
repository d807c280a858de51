#pragma once

#include <string>
#include <vector>

#include "sim/study/explain/remedies.hpp"

namespace stepsim {

/// The pieces of a critical path that one thing limits.
struct PathPart {
  PathPiece longest;
  int pieces = 0;
  Seconds time;
  Seconds shared;

  [[nodiscard]] bool is_shared() const { return shared > time / 2; }
};

/// The longest first, as the pieces are.
std::vector<PathPart> group_by_limit(const std::vector<PathPiece>& path);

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
Bottleneck find_bottleneck(const ExplainedJob& explained);

// Each of these is a sentence or two, or empty if there is nothing worth saying.

std::string about_idle_gpus(const ExplainedJob& explained);
std::string about_checkpoints(const ExplainedJob& explained);
std::string about_busiest_link(const ExplainedJob& explained);

}  // namespace stepsim

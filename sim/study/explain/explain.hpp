#pragma once

#include <string>
#include <vector>

#include "sim/study/explain/diagnosis.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {

/// A change that gains less is said not to help.
inline constexpr double least_useful_speedup = 1.01;

struct Remark {
  std::string topic;  ///< Its key in the JSON.
  std::string label;
  std::string text;
};

struct Explanation {
  /// The scenario as it is, and then the changes, the greatest gain first.
  Study study;
  std::string job;  ///< Empty unless there are several.
  Bottleneck bottleneck;
  std::vector<PathPart> path;
  std::vector<Remark> remarks;
  std::vector<std::string> warnings;  ///< Of the scenario as it is, but for what the bottleneck tells already.
};

/// Of several jobs it explains the one that is named, or else the one with the longest step.
/// A job that does not fit is no error: the changes are then those that make it fit.
Explanation explain(const Scenario& given, const std::string& job_name = {}, const RunControl& control = {});

}  // namespace stepsim

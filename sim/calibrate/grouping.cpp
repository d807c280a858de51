#include "sim/calibrate/grouping.hpp"

#include <algorithm>
#include <ranges>

#include "sim/config/keys/entry.hpp"

namespace stepsim {
namespace {

struct JoinedTrials {
  std::set<std::string> entries;
  std::vector<Trial> trials;
  bool is_framework = false;  ///< It adds to what a host or a link costs, and so comes after those.
  int generation = 0;
};

/// How many entries stand behind this one, by `use`.
int generation_of(const Constant& constant, const Calibration& calibration) {
  Warnings ignored;
  Inheritance inheritance(ignored, calibration);
  Tree use = use_of({constant.entry});
  inheritance.expand(use, constant.kind);
  return count_of(inheritance.take_lineages().front().names);
}

}  // namespace

std::set<std::string> entries_of(const Experiment& experiment, const Calibration& calibration) {
  std::set<std::string> entries;
  for (const Constant& constant : experiment.constants(calibration)) entries.insert(constant.entry);
  return entries;
}

std::vector<std::vector<Trial>> independent_groups(std::vector<Trial> trials, const Calibration& calibration) {
  std::vector<JoinedTrials> groups;
  for (Trial& trial : trials) {
    JoinedTrials joined{entries_of(*trial.experiment, calibration)};
    if (joined.entries.empty()) continue;
    const auto is_apart = [&](const JoinedTrials& group) {
      return std::ranges::none_of(joined.entries,
                                  [&](const std::string& entry) { return group.entries.contains(entry); });
    };
    const auto sharing = std::ranges::stable_partition(groups, is_apart);
    for (JoinedTrials& group : sharing) {
      joined.entries.merge(group.entries);
      std::ranges::move(group.trials, std::back_inserter(joined.trials));
    }
    groups.erase(sharing.begin(), sharing.end());
    joined.trials.push_back(std::move(trial));
    groups.push_back(std::move(joined));
  }
  for (JoinedTrials& group : groups) {
    const std::vector<Constant> constants = group.trials.front().experiment->constants(calibration);
    group.is_framework = constants.front().kind == "frameworks";
    group.generation = std::ranges::min(
        constants | std::views::transform([&](const Constant& one) { return generation_of(one, calibration); }));
  }
  std::ranges::sort(groups, {}, [](const JoinedTrials& group) {
    return std::tie(group.is_framework, group.generation, group.entries);
  });
  std::vector<std::vector<Trial>> ordered;
  ordered.reserve(groups.size());
  for (JoinedTrials& group : groups) ordered.push_back(std::move(group.trials));
  return ordered;
}

}  // namespace stepsim

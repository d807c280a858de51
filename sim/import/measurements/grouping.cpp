#include "sim/import/measurements/grouping.hpp"

#include <algorithm>
#include <limits>

namespace stepsim {
namespace {

struct JoinedRows {
  std::set<std::string> entries;
  std::vector<FitRows> rows;
  bool is_framework = false;  ///< It adds to what a host or a link costs, and so comes after those.
  int generation = std::numeric_limits<int>::max();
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

std::set<std::string> entries_of(const RowGroup& group, const Calibration& calibration) {
  std::set<std::string> entries;
  for (const Constant& constant : group.constants(calibration)) entries.insert(constant.entry);
  return entries;
}

std::vector<std::vector<FitRows>> independent_fits(const std::vector<FitRows>& all, const Calibration& calibration) {
  std::vector<JoinedRows> fits;
  for (const FitRows& rows : all) {
    JoinedRows joined{entries_of(*rows.group, calibration)};
    if (joined.entries.empty()) continue;
    const auto is_apart = [&](const JoinedRows& fit) {
      return std::ranges::none_of(joined.entries,
                                  [&](const std::string& entry) { return fit.entries.contains(entry); });
    };
    const auto sharing = std::ranges::stable_partition(fits, is_apart);
    for (JoinedRows& fit : sharing) {
      joined.entries.merge(fit.entries);
      joined.rows.insert(joined.rows.end(), fit.rows.begin(), fit.rows.end());
    }
    fits.erase(sharing.begin(), sharing.end());
    joined.rows.push_back(rows);
    fits.push_back(std::move(joined));
  }
  for (JoinedRows& fit : fits) {
    const Constants constants = fit.rows.front().group->constants(calibration);
    fit.is_framework = constants.front().kind == "frameworks";
    for (const Constant& constant : constants)
      fit.generation = std::min(fit.generation, generation_of(constant, calibration));
  }
  std::ranges::sort(fits, {},
                    [](const JoinedRows& fit) { return std::tie(fit.is_framework, fit.generation, fit.entries); });
  std::vector<std::vector<FitRows>> ordered(fits.size());
  std::ranges::transform(fits, ordered.begin(), &JoinedRows::rows);
  return ordered;
}

}  // namespace stepsim

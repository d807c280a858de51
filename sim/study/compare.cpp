#include "sim/study/compare.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "sim/io/result/result_file.hpp"
#include "sim/study/plan/plan.hpp"

namespace stepsim {
namespace {

/// One row of the comparison: a scenario to run, or a stored result, which has its figures already.
struct Entrant {
  StudyRun run;
  std::string input;
  std::optional<Subject> subject;
  Scenario scenario;
};

Entrant stored_entrant(const std::string& path, const Comparison& comparison) {
  const Overrides& overrides = comparison.overrides;
  if (!overrides.settings.empty() || !overrides.variant.empty() || !overrides.calibration.empty()) {
    throw InputError({}, fmt::format("'{}' is a stored result, which cannot be changed; give its scenario, or leave "
                                     "out --set, --variant and --calibration",
                                     path));
  }
  if (comparison.plans) throw InputError({}, fmt::format("'{}' is a stored result, and --plan needs scenarios", path));
  Entrant entrant;
  entrant.input = path;
  entrant.run.name = std::filesystem::path(path).filename().string();
  entrant.run.figures = read_figures(path);
  return entrant;
}

/// Named as its scenario is, unless `name` is given.
Entrant entrant_of(const Subject& subject, const std::string& name = {}) {
  Entrant entrant;
  entrant.input = subject.scenario;
  entrant.subject = subject;
  entrant.scenario = subject.load();
  entrant.run.name = name.empty() ? entrant.scenario.name : name;
  return entrant;
}

Subject subject_of(const std::string& input, Overrides overrides) {
  const std::size_t colon = input.rfind(':');
  std::error_code ignored;
  if (colon == std::string::npos || std::filesystem::exists(input, ignored)) return {input, std::move(overrides)};
  overrides.variant = input.substr(colon + 1);
  return {input.substr(0, colon), std::move(overrides)};
}

/// The scenario as it is written, and then its variants, or the one that was asked for.
std::vector<Entrant> with_variants(Subject subject) {
  const std::string chosen = std::exchange(subject.overrides.variant, {});
  std::vector<Entrant> entrants;
  entrants.push_back(entrant_of(subject));
  const std::vector<VariantSpec> variants = entrants.front().scenario.variants;
  bool is_renamed = false;
  for (const std::string& name : chosen.empty() ? names_in(variants) : std::vector{chosen}) {
    subject.overrides.variant = name;
    Entrant entrant = entrant_of(subject, name);
    entrant.run.settings = find_named(variants, name)->settings;
    // A variant that changes nothing is there to give the scenario a better name.
    const bool renames = !is_renamed && entrant.scenario.resolved_text == entrants.front().scenario.resolved_text;
    (renames ? entrants.front() : entrants.emplace_back()) = std::move(entrant);
    is_renamed = is_renamed || renames;
  }
  return entrants;
}

void add_alternatives(const Subject& subject, const Comparison& comparison, std::vector<Entrant>& entrants) {
  const std::string of_whom = comparison.inputs.size() > 1 ? entrants.back().run.name + ", " : "";
  for (const std::string& setting : comparison.alternatives) {
    entrants.push_back(entrant_of(subject.with({setting}), of_whom + setting));
    entrants.back().run.settings = {setting};
  }
}

/// Files of one name in different folders go by their paths.
void tell_apart(std::vector<Entrant>& entrants) {
  std::vector<std::string> names;
  names.reserve(entrants.size());
  for (const Entrant& entrant : entrants) names.push_back(entrant.run.name);
  for (Entrant& entrant : entrants) {
    if (std::ranges::count(names, entrant.run.name) > 1 && !entrant.input.empty()) entrant.run.name = entrant.input;
  }
}

std::vector<Entrant> list_entrants(const Comparison& comparison) {
  std::vector<Entrant> entrants;
  for (const std::string& input : comparison.inputs) {
    if (is_result_file(input)) {
      entrants.push_back(stored_entrant(input, comparison));
      continue;
    }
    const Subject subject = subject_of(input, comparison.overrides);
    if (comparison.inputs.size() == 1 && comparison.alternatives.empty()) return with_variants(subject);
    entrants.push_back(entrant_of(subject));
    add_alternatives(subject, comparison, entrants);
  }
  if (!comparison.alternatives.empty() && entrants.size() == comparison.inputs.size())
    throw InputError({}, "--with changes a scenario, and a stored result cannot be changed; give its scenario");
  tell_apart(entrants);
  return entrants;
}

Figures in_best_layout(const Subject& subject, StudyRun& run, const RunControl& control) {
  StudyRun best = plan(subject, {.layouts = 1}, control).study.runs.front();
  run.settings.insert(run.settings.end(), best.settings.begin(), best.settings.end());
  best.figures.layout = best.name;
  return best.figures;
}

}  // namespace

Study compare(const Comparison& comparison, const RunControl& control) {
  std::vector<Entrant> entrants = list_entrants(comparison);
  const auto run = [&](int index, const RunControl& of_run) {
    Entrant& entrant = entrants[index];
    if (!entrant.subject) return;
    attempt(entrant.run, [&] {
      return comparison.plans ? in_best_layout(*entrant.subject, entrant.run, of_run)
                              : figures_of(simulate_briefly(entrant.scenario, of_run));
    });
  };
  for_each_run(count_of(entrants), run, control);

  Study study{.kind = "compare"};
  study.name = std::filesystem::path(subject_of(comparison.inputs.front(), {}).scenario).stem().string();
  study.scenario_text = entrants.front().scenario.resolved_text;
  for (Entrant& entrant : entrants) study.runs.push_back(std::move(entrant.run));
  if (study.reference() != nullptr) return study;
  const StudyRun& first = study.runs.front();
  if (first.status == RunStatus::invalid) throw InputError({}, first.reason);
  throw CannotRun({}, first.reason);
}

}  // namespace stepsim

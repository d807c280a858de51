#include "sim/study/compare.hpp"

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/study/plan/plan.hpp"

namespace stepsim {
namespace {

Summary in_best_layout(const Scenario& scenario, StudyRun& run, const RunControl& control) {
  const Plan found = plan(scenario, {.layouts = 1}, control);
  StudyRun best = found.study.runs.front();
  if (found.possible_speedup > 1) {
    run.notes.push_back(fmt::format("its layout is the best of the {} that were simulated; 'stepsim plan' can try more",
                                    with_commas(found.simulated)));
  }
  run.settings.insert(run.settings.end(), best.settings.begin(), best.settings.end());
  best.summary.layout = best.name;
  return best.summary;
}

}  // namespace

Study compare(const std::vector<ComparedRun>& rows, bool plans, const RunControl& control) {
  Study study{.kind = "compare"};
  std::vector<std::optional<Premises>> premises;
  for (const ComparedRun& row : rows) {
    study.runs.push_back(row.run);
    premises.push_back(row.premises);
  }
  mark_shared_premises(study.runs, premises);

  const auto run_one = [&](int index, const RunControl& of_run) {
    const ComparedRun& row = rows[index];
    StudyRun& run = study.runs[index];
    if (row.scenario) {
      attempt(run, [&] {
        return plans ? in_best_layout(*row.scenario, run, of_run) : summary_of(simulate_briefly(*row.scenario, of_run));
      });
    }
    run.summary.warnings.insert(run.summary.warnings.end(), row.warnings.begin(), row.warnings.end());
    qualify_figures(run);
  };
  for_each_run(count_of(rows), run_one, control);

  if (study.reference() != nullptr) return study;
  const StudyRun& first = study.runs.front();
  if (first.status == RunStatus::invalid) throw InputError({}, first.reason);
  throw CannotRun({}, first.reason);
}

}  // namespace stepsim

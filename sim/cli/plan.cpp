#include "sim/study/plan/plan.hpp"

#include <memory>

#include <fmt/format.h>

#include "sim/cli/study_output.hpp"
#include "sim/core/units.hpp"
#include "sim/io/files.hpp"

namespace stepsim {
namespace {

struct PlanOptions {
  Subject subject;
  std::string top = std::to_string(PlanLimits().layouts);
  std::string simulations = std::to_string(PlanLimits().simulations);
  std::string save;
  StudyOutput output;
};

int count_in(std::string_view option, const std::string& text) {
  constexpr int most = 1'000'000;
  const double number = parse_number(text).value_or(0);
  if (number >= 1 && number <= most && number == static_cast<int>(number)) return static_cast<int>(number);
  throw InputError({},
                   fmt::format("{} takes a whole number from 1 to {}, and not '{}'", option, with_commas(most), text));
}

std::string about_search(const Plan& plan) {
  std::string text =
      fmt::format("Of {}, {} too large for the memory, and {} simulated. ", counted(plan.choices, "choice"),
                  with_commas(plan.too_large) + (plan.too_large == 1 ? " was" : " were"),
                  with_commas(plan.simulated) + (plan.simulated == 1 ? " was" : " were"));
  text += plan.possible_speedup > 1
              ? fmt::format("The others are at most {} as fast as the first; raise --simulations to try them.",
                            as_factor(plan.possible_speedup))
              : "No other can beat the first.";
  std::string lines = labelled("Search", text);
  if (!plan.fixed_keys.empty())
    lines += labelled("Held fixed", list_in_words(plan.fixed_keys) + ", as the scenario states");
  if (plan.batch_is_open)
    lines += labelled(
        "Batch", "Each layout has one micro-batch for each replica, which is hard on pipelines; state 'batch.global'.");
  return lines;
}

std::string text_of(const Plan& plan, const Subject& subject, const Style& style) {
  const Study& study = plan.study;
  TextTable table{{{"", {}, true}}, headline_columns(study)};
  std::string layouts;
  for (int index = 0; index < count_of(study.runs); ++index) {
    const StudyRun& run = study.runs[index];
    table.keys.front().cells.push_back(std::to_string(index + 1));
    layouts += labelled(fmt::format("  {}", index + 1), run.name, 5);
    layouts += as_command(subject.with(run.settings).command(), 5) + '\n';
  }
  return title(
             fmt::format("The best layouts of {} on {}", study.name, counted(study.runs.front().figures.ranks, "rank")),
             style) +
         '\n' + laid_out(table, style) + '\n' + layouts + about_search(plan);
}

void print_plan(const PlanOptions& options) {
  PlanLimits limits;
  limits.layouts = count_in("--top", options.top);
  limits.simulations = count_in("--simulations", options.simulations);
  const std::string file = options.output.file_for("plan", {options.subject.scenario});
  if (!options.save.empty()) check_replaceable(options.save, {options.subject.scenario});
  const Plan found = plan(options.subject, limits, ProgressLine().control());
  std::string text = text_of(found, options.subject, Style());
  if (!options.save.empty()) {
    write_atomically(options.save, found.study.scenario_text);
    text += labelled("Scenario", options.save);
  }
  options.output.deliver(found.study, file, text, found.study.runs.front().figures.warnings);
}

}  // namespace

Command plan_command() {
  return {"plan", "Find the fastest layout of a model that fits",
          "  stepsim plan llama-70b-on-64\n  stepsim plan my-job.yaml --save best.yaml\n"
          "What the scenario states stays fixed. To search all degrees again:\n"
          "  stepsim plan demo --set workload.training.parallel=null",
          [](Arguments& arguments) -> std::function<void()> {
            const auto options = std::make_shared<PlanOptions>();
            arguments.text("SCENARIO", options->subject.scenario, "A YAML file, or a name from 'stepsim list'", true);
            arguments.text("--top", options->top, "How many layouts to list");
            arguments.text("--simulations", options->simulations, "The most that the search may run");
            arguments.text("--save", options->save, "Write the best as a scenario to this file");
            arguments.overrides(options->subject.overrides);
            options->output.declare(arguments, "plan");
            return [options] { print_plan(*options); };
          }};
}

}  // namespace stepsim

#include "sim/study/explain/explain.hpp"

#include <algorithm>
#include <cctype>
#include <memory>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/cli/study_output.hpp"
#include "sim/core/units.hpp"

namespace stepsim {
namespace {

constexpr int change_indent = 12;
constexpr std::size_t widest_name = 27;

struct ExplainOptions {
  Subject subject;
  std::string job;
  StudyOutput output;
};

std::string equation(const Figures& figures) {
  std::vector<std::string> terms;
  for (const std::string_view term : names_of(EquationTerm())) {
    const Seconds time(figures[fmt::format("{}_s", term)]);
    if (time > Seconds(0)) terms.push_back(fmt::format("{} {}", pretty(time), term));
  }
  const std::string step = pretty(Seconds(figures["step_time_s"]));
  return labelled("Step", terms.empty() ? step : fmt::format("{} = {}", step, fmt::join(terms, " + ")));
}

std::string verdict(const Explanation& explanation) {
  const Bottleneck& bottleneck = explanation.bottleneck;
  std::string kind(name_of(bottleneck.limit));
  kind.front() = static_cast<char>(std::toupper(kind.front()));
  std::string text = labelled(
      "Bottleneck", fmt::format("{}, {}. {}", kind, bottleneck.is_shared ? "shared" : "local", bottleneck.text));
  for (const Remark& remark : explanation.remarks) text += labelled(remark.label, remark.text);
  return text;
}

std::string shortened(const std::string& name, std::size_t longest) {
  if (name.size() <= longest) return name;
  std::size_t end = longest - 3;
  while (end > 0 && static_cast<unsigned char>(name[end]) >> 6U == 2) --end;  // Not inside a character.
  return name.substr(0, end) + "...";
}

std::string path_table(const Explanation& explanation, const Style& style) {
  const Seconds step(explanation.study.runs.front().figures["step_time_s"]);
  TextTable table{{{"", {}, true}}, {{"share"}, {"limit", {}, true}, {"of", {}, true}, {"", {}, true}}};
  for (const PathPart& part : explanation.path) {
    if (part.time < step / 200) break;
    const std::string others = part.pieces > 1 ? fmt::format(" +{}", part.pieces - 1) : "";
    table.keys[0].cells.push_back(shortened(part.longest.name, widest_name - others.size()) + others);
    table.columns[0].cells.push_back(fmt::format("{:.0f}%", 100 * (part.time / step)));
    table.columns[1].cells.emplace_back(name_of(part.longest.limit));
    table.columns[2].cells.push_back(shortened(part.longest.resource, widest_name - 4));
    table.columns[3].cells.emplace_back(part.is_shared() ? "shared" : "local");
  }
  return table.keys[0].cells.empty() ? "" : title("The critical path", style) + laid_out(table, style) + '\n';
}

std::string change(const StudyRun& run, const Figures& baseline, const Style& style) {
  const std::string memory =
      baseline.fits ? "" : fmt::format(", in {}", pretty(Bytes(run.figures["peak_memory_bytes"])));
  const std::string text = fmt::format("{} ({} a step{})", run.name, pretty(Seconds(run.figures["step_time_s"])),
                                       run.figures["peak_memory_bytes"] > 0 ? memory : "");
  std::string lines = labelled(fmt::format("{:>8}", as_factor(speedup(run.figures, baseline))), text, change_indent);
  std::string settings = labelled_settings("", run.settings, change_indent);
  settings.pop_back();
  return lines + style.faint(settings) + '\n';
}

std::string changes(const Study& study, const Style& style) {
  const Figures& baseline = study.runs.front().figures;
  std::string ranked;
  std::vector<std::string> useless;
  std::vector<std::string> failed;
  for (const StudyRun& run : std::span(study.runs).subspan(1)) {
    if (!run.ran()) {
      failed.push_back(run.name);
    } else if (baseline.fits && speedup(run.figures, baseline) < least_useful_speedup) {
      useless.push_back(run.name);
    } else {
      ranked += change(run, baseline, style);
    }
  }
  const std::string_view heading = baseline.fits
                                       ? "What would help, each change by itself"
                                       : "What makes it fit, with the speed against a run that ignores memory";
  std::string text = ranked.empty() ? "" : title(heading, style) + ranked + '\n';
  if (!useless.empty()) text += labelled("No gain", fmt::format("{}.", fmt::join(useless, ". ")));
  if (!failed.empty()) text += labelled("Cannot run", fmt::format("{}.", fmt::join(failed, ". ")));
  return text;
}

std::string text_of(const Explanation& explanation, const Style& style) {
  const Study& study = explanation.study;
  const Figures& baseline = study.runs.front().figures;
  const std::string subject =
      explanation.job.empty() ? study.name : fmt::format("job {} of {}", explanation.job, study.name);
  return title("What limits " + subject, style) + '\n' + (baseline.fits ? equation(baseline) : "") +
         verdict(explanation) + '\n' + (baseline.fits ? path_table(explanation, style) : "") + changes(study, style);
}

void print_explanation(const ExplainOptions& options) {
  const std::string file = options.output.file_for("explain", {options.subject.scenario});
  const Explanation explanation = explain(options.subject, options.job, ProgressLine().control());
  const Study& study = explanation.study;
  // The changes' warnings are about settings that the user never made, and the verdict tells of a lack of memory.
  std::vector<std::string> warnings = study.runs.front().figures.warnings;
  std::erase_if(warnings,
                [](const std::string& warning) { return warning.find("out of memory") != std::string::npos; });
  options.output.deliver(study, file, text_of(explanation, Style()), warnings);
}

}  // namespace

Command explain_command() {
  return {"explain", "Name the bottleneck, and rank what would help",
          "  stepsim explain demo\n  stepsim explain resnet-50-loader\n  stepsim explain two-jobs --job dense --json",
          [](Arguments& arguments) -> std::function<void()> {
            const auto options = std::make_shared<ExplainOptions>();
            arguments.text("SCENARIO", options->subject.scenario, "A YAML file, or a name from 'stepsim list'", true);
            arguments.text("--job", options->job, "Of several; by default that with the longest step");
            arguments.overrides(options->subject.overrides);
            options->output.declare(arguments, "explain");
            return [options] { print_explanation(*options); };
          }};
}

}  // namespace stepsim

#include "sim/cli/study_output.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iostream>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/files/files.hpp"
#include "sim/files/inputs.hpp"
#include "sim/output/result_file.hpp"
#include "sim/output/study_json.hpp"

namespace stepsim {
namespace {

std::string as_time(double seconds) {
  return pretty(Seconds(seconds));
}

std::string as_percentage(double fraction) {
  return format_percent(fraction);
}

std::string as_energy(double joules) {
  return with_prefix(joules, "J");
}

std::string as_difference(double seconds, double step_seconds) {
  constexpr double rounding = 1e-9;
  if (std::abs(seconds) <= rounding * step_seconds) return "0";
  return (seconds > 0 ? "+" : "-") + as_time(std::abs(seconds));
}

bool any_has(const Study& study, std::string_view name) {
  return std::ranges::any_of(study.runs, [&](const StudyRun& run) { return run.figures[name] > 0; });
}

bool batches_differ(const Study& study) {
  std::set<long long> batches;
  for (const StudyRun& run : study.runs) {
    if (run.ran()) batches.insert(std::llround(run.figures["samples_per_s"] * run.figures["step_time_s"]));
  }
  return batches.size() > 1 && !batches.contains(0);
}

bool ranks_differ(const Study& study) {
  const int first = study.reference()->figures.ranks;
  return std::ranges::any_of(study.runs, [&](const StudyRun& run) { return run.ran() && run.figures.ranks != first; });
}

/// A run that did not run has an empty cell.
TextColumn column_of(const Study& study, std::string heading, const std::function<std::string(const Figures&)>& cell) {
  TextColumn column{std::move(heading)};
  for (const StudyRun& run : study.runs) column.cells.push_back(run.ran() ? cell(run.figures) : "");
  return column;
}

/// Empty where no run has the figure.
TextColumn figure_column(const Study& study, std::string heading, const std::string& name,
                         std::string (*format)(double)) {
  const bool is_known = any_has(study, name);
  return column_of(study, std::move(heading), [&](const Figures& run) -> std::string {
    if (!is_known) return {};
    return run.find(name) ? format(run[name]) : "-";
  });
}

/// Energy or cost: of a step, or of a sample if steps differ in their work.
TextColumn expense_column(const Study& study, std::string_view noun, const std::string& name,
                          std::string (*format)(double)) {
  if (!batches_differ(study)) return figure_column(study, fmt::format("{}/step", noun), name, format);
  return column_of(study, fmt::format("{}/sample", noun), [&](const Figures& run) {
    return run[name] > 0 ? format(run[name] / run["step_time_s"] / run["samples_per_s"]) : "";
  });
}

std::vector<TextColumn> job_columns(const Study& study) {
  constexpr std::string_view start = "jobs.";
  std::vector<TextColumn> columns;
  for (const auto& entry : study.reference()->figures.numbers) {
    const std::string& name = entry.first;
    if (name.starts_with(start))
      columns.push_back(figure_column(study, "job " + std::string(split(name, '.')[1]), name, as_time));
  }
  return columns;
}

}  // namespace

void StudyOutput::declare(Arguments& arguments, const std::string& kind) {
  arguments.text("-o,--output", path, fmt::format("The HDF5 file; by default NAME-{}.h5", kind));
  arguments.flag("--json", json, "Print the study as JSON");
}

std::string StudyOutput::file_for(const std::string& kind, const std::vector<std::string>& inputs) const {
  const std::string name = std::filesystem::path(inputs.front()).stem().string();
  std::string file = path.empty() ? fmt::format("{}-{}.h5", name, kind) : path;
  for (const std::string& input : inputs) check_differs(file, input);
  check_writable(file);
  return file;
}

void StudyOutput::deliver(const Study& study, const std::string& file, const std::string& text,
                          const std::vector<std::string>& warnings) const {
  write_study(study, file);
  print_warnings(warnings);
  std::cout << (json ? to_json(study) + '\n' : text + labelled("Result", file));
}

std::vector<std::string> warnings_in(const Study& study) {
  constexpr int most = 10;
  std::set<std::string_view> seen;
  std::vector<std::string> shown;
  for (const StudyRun& run : study.runs) {
    for (const std::string& warning : run.figures.warnings) {
      if (seen.insert(warning).second && count_of(shown) < most) shown.push_back(warning);
    }
  }
  if (count_of(seen) > most)
    shown.push_back(fmt::format("and {} more; --json gives each run's own", with_commas(count_of(seen) - most)));
  return shown;
}

std::string notes_in(const Study& study) {
  constexpr int most = 10;
  std::string text;
  int notes = 0;
  for (const StudyRun& run : study.runs) {
    for (const std::string& note : run.notes) {
      if (notes++ < most) text += labelled(text.empty() ? "Notes" : "", fmt::format("{}: {}", run.name, note));
    }
  }
  return notes > most ? text + labelled("", fmt::format("and {} more, which --json gives", with_commas(notes - most)))
                      : text;
}

std::string no_fastest() {
  return labelled("Fastest", "not known, since the stated kernel times are the same on every device");
}

std::string title(std::string_view text, const Style& style) {
  return style.bold(trimmed(labelled("", text, 0))) + '\n';
}

std::string labelled_settings(std::string_view label, const std::vector<std::string>& settings, int indent) {
  std::vector<std::string> words;
  words.reserve(settings.size());
  for (const std::string& setting : settings) words.push_back(as_arguments({setting}));
  return as_command(words, indent).replace(0, label.size(), label);
}

std::string as_factor(double speedup) {
  if (!std::isfinite(speedup)) return "-";
  constexpr double slight = 0.02;  // Such a difference needs one more digit to show.
  if (std::abs(speedup - 1) < slight) return fmt::format("{:.3f}x", speedup);
  return speedup >= 0.1 && speedup < 10 ? fmt::format("{:.2f}x", speedup) : three_digits(speedup) + "x";
}

std::vector<TextColumn> headline_columns(const Study& study) {
  const StudyRun* reference = study.reference();
  if (reference == nullptr) return {};
  std::vector<TextColumn> columns = job_columns(study);
  const auto add = [&](std::string heading, const std::string& name, std::string (*format)(double)) {
    columns.push_back(figure_column(study, std::move(heading), name, format));
  };
  if (columns.empty()) add("step", "step_time_s", as_time);
  if (ranks_differ(study))
    columns.insert(columns.begin(),
                   column_of(study, "GPUs", [](const Figures& run) { return with_commas(run.ranks); }));
  columns.push_back(
      column_of(study, "speed-up", [&](const Figures& run) { return as_factor(speedup(run, reference->figures)); }));
  add("whole run", "whole_run_s", as_time);
  add("goodput", "goodput", as_percentage);
  const std::string work = any_has(study, "tokens_per_s") ? "tokens" : "samples";
  add(work + "/s", work + "_per_s", three_digits);
  add("first token", "first_token_s", as_time);
  add("next token", "token_time_s", as_time);
  add("MFU", "mfu", as_percentage);
  columns.push_back(column_of(study, "memory", [](const Figures& run) {
    return run["peak_memory_bytes"] > 0 ? pretty(Bytes(run["peak_memory_bytes"])) + (run.fits ? "" : " (over)") : "";
  }));
  columns.push_back(expense_column(study, "energy", "energy_per_step_j", as_energy));
  columns.push_back(expense_column(study, "cost", "cost_per_step", three_digits));
  add("whole cost", "whole_run_cost", three_digits);
  return columns;
}

std::vector<TextColumn> term_columns(const Study& study, const Figures* from) {
  std::vector<TextColumn> columns;
  const auto add = [&](std::string_view heading, const std::string& name) {
    if (!any_has(study, name)) return;
    columns.push_back(column_of(study, std::string(heading), [&](const Figures& run) {
      return from == nullptr ? as_time(run[name]) : as_difference(run[name] - (*from)[name], run["step_time_s"]);
    }));
  };
  add("step", "step_time_s");
  for (const std::string_view term : names_of(EquationTerm())) add(term, fmt::format("{}_s", term));
  return columns;
}

std::vector<std::string> reasons_of(const Study& study) {
  std::vector<std::string> reasons;
  reasons.reserve(study.runs.size());
  for (const StudyRun& run : study.runs) reasons.push_back(run.reason);
  return reasons;
}

}  // namespace stepsim

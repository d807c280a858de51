#include "sim/commands/calibrate.hpp"

#include <algorithm>
#include <iostream>
#include <memory>

#include <fmt/format.h>

#include "sim/cli/command.hpp"
#include "sim/cli/terminal.hpp"
#include "sim/core/units.hpp"

namespace stepsim {
namespace {

std::string table_of_constants(const CalibrationOutcome& outcome, const Style& style) {
  std::string text = style.faint(fmt::format("{:<40}{:>12}{:>12}", "Constants", "before", "after")) + '\n';
  std::vector<FittedConstant> sorted = outcome.constants;
  std::ranges::stable_sort(
      sorted, {}, [](const FittedConstant& fitted) { return std::tie(fitted.constant.kind, fitted.constant.entry); });
  std::string entry;
  for (const auto& [constant, value, is_identified, is_at_bound] : sorted) {
    if (std::exchange(entry, constant.entry) != constant.entry) text += style.bold(printable(entry)) + '\n';
    const std::string_view doubt = is_identified ? "" : "  unidentified";
    text += fmt::format("  {:<38}{:>12}{:>12}{}\n", printable(constant.key), constant.text(constant.value),
                        constant.text(value), is_at_bound ? "  at a bound" : doubt);
  }
  return text;
}

std::string error_line(std::string_view name, const Errors& errors, bool has_left_out) {
  return fmt::format("{:<24}{:>7}{:>8}{:>8}{:>8}{:>8}{:>8}{}\n", printable(name), with_commas(errors.fitted.rows),
                     errors.fitted_before.text(), errors.fitted.text(), with_commas(errors.held_out.rows),
                     errors.held_out_before.text(), errors.held_out.text(),
                     has_left_out ? fmt::format("{:>9}", errors.left_out.text()) : "");
}

std::string table_of_errors(const CalibrationOutcome& outcome, const Style& style) {
  const bool has_left_out =
      std::ranges::any_of(outcome.errors, [](const TableErrors& table) { return table.all.left_out.rows > 0; });
  std::string text =
      style.faint(fmt::format("{:<24}{:>7}{:>8}{:>8}{:>8}{:>8}{:>8}{}", "Mean error, on rows", "fitted", "before",
                              "after", "held", "before", "after", has_left_out ? " left out" : "")) +
      '\n';
  for (const TableErrors& table : outcome.errors) {
    text += error_line(table.name, table.all, has_left_out);
    for (const auto& [source, errors] : table.by_source) {
      if (table.by_source.size() > 1) text += error_line("  " + source, errors, has_left_out);
    }
  }
  return text;
}

void calibrate_to_file(const CalibrateOptions& options) {
  Warnings warnings;
  const CalibrationOutcome outcome = calibrate(options, warnings, ProgressLine().control());
  print_warnings(warnings.messages());
  const Style style;
  std::cout << table_of_constants(outcome, style) << '\n'
            << table_of_errors(outcome, style) << '\n'
            << labelled("Written", fmt::format("{0}; use it with --calibration {0}", options.output));
}

}  // namespace

Command calibrate_command() {
  return {
      "calibrate", "Fit the catalog's constants to measurements",
      "  stepsim calibrate measurements/ -o mine.yaml\n  stepsim calibrate my-job.yaml --step-time 1.25s -o mine.yaml",
      [](Arguments& arguments) -> std::function<void()> {
        const auto options = std::make_shared<CalibrateOptions>();
        arguments.several("FILE", options->files, "Tables of measurements, folders of them, or one scenario");
        arguments.text("-o,--output", options->output, "The calibration to write");
        arguments.text("--step-time", options->step_time, "The scenario's measured step, such as 1.25s");
        arguments.text("--hold-out", options->hold_out, "The fraction of the rows that only tests the fit");
        arguments.text("--leave-out", options->leave_out,
                       "A column, such as source: also predict each of its values from the others");
        arguments.repeated("--skip", options->skip, "Rows to ignore, such as 'source=mine,time_us<100'");
        arguments.flag("--fresh", options->fresh, "Start from the catalog's unfitted values");
        arguments.overrides(options->overrides);
        return [options] { calibrate_to_file(*options); };
      }};
}

}  // namespace stepsim

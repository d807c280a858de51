#include "sim/cli/calibration_report.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

std::string constants_of(const CalibrationOutcome& outcome, const Style& style) {
  std::string text = style.faint(fmt::format("{:<40}{:>12}{:>12}", "Constants", "before", "after")) + '\n';
  std::vector<FittedConstant> sorted = outcome.constants;
  std::ranges::stable_sort(
      sorted, {}, [](const FittedConstant& fitted) { return std::tie(fitted.constant.kind, fitted.constant.entry); });
  std::string entry;
  for (const auto& [constant, value, is_pinned, is_at_bound] : sorted) {
    if (std::exchange(entry, constant.entry) != constant.entry) text += style.bold(printable(entry)) + '\n';
    const std::string_view doubt = is_pinned ? "" : "  not pinned";
    text += fmt::format("  {:<38}{:>12}{:>12}{}\n", printable(constant.key), constant.text(constant.value),
                        constant.text(value), is_at_bound ? "  at a bound" : doubt);
  }
  return text;
}

std::string error_text(const MeanError& error) {
  if (error.rows == 0) return "-";
  return error.mean() < 100 ? format_percent(error.mean()) : ">9999%";
}

std::string error_line(std::string_view name, const Errors& errors, bool has_left_out) {
  return fmt::format("{:<24}{:>7}{:>8}{:>8}{:>8}{:>8}{:>8}{}\n", printable(name), with_commas(errors.fitted.rows),
                     error_text(errors.fitted_before), error_text(errors.fitted), with_commas(errors.held_out.rows),
                     error_text(errors.held_out_before), error_text(errors.held_out),
                     has_left_out ? fmt::format("{:>9}", error_text(errors.left_out)) : "");
}

std::string errors_of(const CalibrationOutcome& outcome, const Style& style) {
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

}  // namespace

std::string report_of(const CalibrationOutcome& outcome, const Style& style) {
  return constants_of(outcome, style) + '\n' + errors_of(outcome, style) + '\n';
}

void refuse_hopeless_fit(const CalibrationOutcome& outcome) {
  constexpr double hopeless_error = 0.9;  // As for times that are ten times the model's, or half of them.
  for (const TableErrors& table : outcome.errors) {
    if (table.all.fitted.rows == 0 || table.all.fitted.mean() < hopeless_error) continue;
    throw InputError({}, fmt::format("{}: the best fit leaves an error of {}, so nothing was written; check the rows' "
                                     "units, and that they name the node, device and network that they ran on",
                                     table.name, error_text(table.all.fitted)));
  }
}

void warn_of_loose_constants(const CalibrationOutcome& outcome, Warnings& warnings) {
  std::map<std::string, std::vector<std::string>> loose;
  std::map<std::string, std::vector<std::string>> bounded;
  for (const FittedConstant& fitted : outcome.constants) {
    if (fitted.is_at_bound || !fitted.is_pinned)
      (fitted.is_at_bound ? bounded : loose)[fitted.constant.entry].push_back(fitted.constant.key);
  }
  for (const auto& [entry, keys] : loose) {
    warnings.add({}, fmt::format("{}: the rows do not pin down {}; measure more kinds and sizes of work", entry,
                                 fmt::join(keys, ", ")));
  }
  for (const auto& [entry, keys] : bounded) {
    warnings.add({}, fmt::format("{}: the fit stopped at the bounds of {}; check the rows' units and hardware", entry,
                                 fmt::join(keys, ", ")));
  }
}

}  // namespace stepsim

#include "sim/calibrate/calibrate.hpp"

#include <algorithm>
#include <iostream>
#include <memory>

#include <fmt/format.h>

#include "sim/calibrate/columns.hpp"
#include "sim/calibrate/newcomers.hpp"
#include "sim/calibrate/row_filter.hpp"
#include "sim/calibrate/timed_scenario.hpp"
#include "sim/cli/calibration_report.hpp"
#include "sim/cli/command.hpp"
#include "sim/cli/terminal.hpp"
#include "sim/config/keys/entry.hpp"
#include "sim/core/demand.hpp"
#include "sim/core/units.hpp"
#include "sim/files/files.hpp"

namespace stepsim {
namespace {

namespace fs = std::filesystem;

struct CalibrateOptions {
  std::vector<std::string> files;
  std::string output = "calibration.yaml";
  std::string step_time;
  std::string hold_out = "0.2";
  std::string leave_out;
  std::vector<std::string> skip;
  Overrides overrides;
  bool fresh = false;
};

/// A folder stands for its CSV files.
std::vector<fs::path> tables_among(const std::vector<std::string>& names) {
  std::vector<fs::path> paths;
  for (const std::string& name : names) {
    if (std::error_code ignored; !fs::is_directory(name, ignored)) {
      paths.emplace_back(name);
      continue;
    }
    const std::size_t before = paths.size();
    std::ranges::copy_if(files_in(name, Position::of(name)), std::back_inserter(paths),
                         [](const fs::path& file) { return lower_case(file.extension().string()) == ".csv"; });
    if (paths.size() == before) throw InputError({}, fmt::format("the folder '{}' holds no CSV file", name));
  }
  return paths;
}

struct Inputs {
  std::vector<Measurements> tables;
  std::vector<fs::path> facts;
  Calibration own;  ///< That the user already has. The output keeps it.
};

Inputs read_scenario_and_time(const CalibrateOptions& options) {
  if (options.files.size() != 1) throw InputError({}, "--step-time belongs to one scenario; name only that");
  Seconds time;
  read_flag("--step-time", options.step_time, time, positive());
  Inputs inputs;
  inputs.tables.push_back(timed_scenario(options.files.front(), options.overrides, time));
  inputs.own = calibration_of_scenario(options.files.front(), options.overrides);
  return inputs;
}

Inputs read_tables(const CalibrateOptions& options) {
  if (!options.overrides.settings.empty() || !options.overrides.variant.empty())
    throw InputError({}, "--set and --variant change a scenario, which needs its --step-time");
  Inputs inputs;
  for (const fs::path& path : tables_among(options.files)) {
    if (path.extension() == ".yaml" || path.extension() == ".yml")
      throw InputError({}, "a scenario needs its measured time, such as --step-time 1.25s");
    options.overrides.inputs.note(path);
    if (lower_case(path.filename().string()) == "devices.csv") {
      inputs.facts.push_back(path);
      continue;
    }
    const Measurements& table = inputs.tables.emplace_back(read_measurements(path));
    if (table.file->rows() > 0 && std::ranges::none_of(table.observations, &Observation::is_measured)) {
      throw InputError(table.file->header_position(),
                       fmt::format("no row has a measurement; add the column '{}'",
                                   table.kind->measure == Measure::step ? "step_time_s" : "time_us"));
    }
  }
  if (std::ranges::all_of(inputs.tables, [](const Measurements& table) { return table.observations.empty(); }))
    throw InputError({}, "there are no rows of measurements to fit; add them below the header");
  if (!options.overrides.calibration.empty())
    inputs.own = load_calibration({options.overrides.calibration}, Calibration::of_catalog(), options.overrides.inputs);
  return inputs;
}

void check_leave_out(const std::string& column, std::span<const Measurements> tables) {
  const auto has_it = [&](const Measurements& table) { return table.file && table.file->column(column) != none; };
  if (!column.empty() && std::ranges::none_of(tables, has_it))
    throw InputError({}, fmt::format("no table has the column '{}' of --leave-out; try 'source' or 'device'", column));
}

void skip_rows(const std::vector<std::string>& filters, std::span<Measurements> tables, Warnings& warnings) {
  for (const std::string& text : filters) {
    const RowFilter filter(text);
    int skipped = 0;
    for (Measurements& table : tables) skipped += filter.skip_in(table);
    if (skipped == 0) warnings.add({}, fmt::format("no row meets --skip '{}'; check its columns and values", text));
  }
}

/// A file is laid over the catalog's own fit, of which a fresh one knew nothing.
void warn_of_hidden_catalog(const Calibration& written, Warnings& warnings) {
  const auto is_written = [&](const Calibration::Entry& entry) {
    return find_named(written.entries(), entry.name) != nullptr;
  };
  if (std::ranges::all_of(Calibration::of_catalog().entries(), is_written)) return;
  warnings.add({},
               "with --calibration, the catalog's fit supplies every constant that this file lacks, so the errors will "
               "differ from these; leave out --fresh unless the file is to replace the catalog's");
}

CalibrationOutcome fit_with_progress(const Inputs& inputs, const Calibration& start,
                                     const CalibrationOptions& options) {
  ProgressLine progress;
  return calibrate(inputs.tables, start, options, progress.control());
}

void calibrate_to_file(const CalibrateOptions& options) {
  CalibrationOptions fitting;
  read_flag("--hold-out", options.hold_out, fitting.hold_out, between(0, 0.9));
  fitting.leave_out = lower_case(options.leave_out);
  Inputs inputs = options.step_time.empty() ? read_tables(options) : read_scenario_and_time(options);
  check_leave_out(fitting.leave_out, inputs.tables);
  // Of all that is read, only the calibration that this one adds to may be replaced.
  const std::string own_file =
      inputs.own.entries().empty() ? "" : inputs.own.entries().front().keys.position.source->name;
  std::error_code ignored;
  const InputFiles spared = fs::equivalent(options.output, own_file, ignored) ? InputFiles() : options.overrides.inputs;
  check_writable(options.output, spared);

  Warnings warnings;
  for (const Measurements& table : inputs.tables) warn_of_slips(table, warnings);
  skip_rows(options.skip, inputs.tables, warnings);
  Calibration start = options.fresh ? Calibration() : Calibration::of_catalog();
  start.add(inputs.own);
  inputs.own.add(new_entries(inputs.tables, inputs.facts, start, warnings));
  start.add(inputs.own);
  const CalibrationOutcome outcome = fit_with_progress(inputs, start, fitting);
  if (outcome.constants.empty())
    throw InputError({},
                     "these rows depend on no constant of a catalog entry, so there is nothing to fit; 'stepsim "
                     "predict' compares them");
  refuse_hopeless_fit(outcome);
  inputs.own.add(outcome.fitted);
  write_atomically(options.output, inputs.own.to_text(), spared);
  warn_of_loose_constants(outcome, warnings);
  if (options.fresh) warn_of_hidden_catalog(inputs.own, warnings);
  print_warnings(warnings.messages());
  std::cout << report_of(outcome, Style())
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

#include "sim/calibrate/calibrate.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/calibrate/grouping.hpp"
#include "sim/config/keys/sections.hpp"
#include "sim/core/parallel.hpp"
#include "sim/core/random.hpp"

namespace stepsim {
namespace {

/// What becomes of each row of one table.
struct Sheet {
  const Measurements* table = nullptr;
  std::vector<double> weights;
  std::vector<std::optional<Answer>> before;
  std::vector<std::optional<Answer>> after;
  std::vector<std::optional<Answer>> left_out;
};

/// Zero for rows that are held out. Those are a seeded draw from each source and device.
std::vector<double> weights_of(const Measurements& table, double hold_out) {
  std::map<std::pair<std::string, std::string>, std::vector<int>> strata;
  for (int row = 0; row < count_of(table.observations); ++row) {
    const Observation& observed = table.observations[row];
    if (observed.is_measured() && table.kind->stage) strata[{observed.source, observed.device}].push_back(row);
  }
  std::vector<double> weights(table.observations.size());
  for (auto& [name, rows] : strata) {
    Random(rows.size()).shuffle(rows);
    rows.resize(rows.size() - static_cast<std::size_t>(hold_out * count_of(rows)));
    const double share = std::min(1.0, table.kind->independent_rows / count_of(rows));
    for (const int row : rows) weights[row] = share * table.observations[row].weight;
  }
  return weights;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

class Calibrator {
 public:
  Calibrator(std::span<const Measurements> tables, Calibration start, const CalibrationOptions& options,
             const RunControl& control)
      : current_(std::move(start)), options_(options), control_(control) {
    for (const Measurements& table : tables) {
      Sheet& sheet = sheets_.emplace_back(Sheet{&table, weights_of(table, options.hold_out)});
      sheet.before = table.answer(current_, control);
      sheet.left_out.resize(sheet.before.size());
    }
  }

  CalibrationOutcome run() {
    std::set<FitStage> stages;
    for (const Sheet& sheet : sheets_) {
      if (sheet.table->kind->stage) stages.insert(*sheet.table->kind->stage);
    }
    for (const FitStage stage : stages) {
      for (const std::vector<Trial>& group : independent_groups(trials_of(stage), current_)) fit_together(group);
    }
    lend_typical_values();
    for (Sheet& sheet : sheets_) {
      sheet.after = sheet.table->answer(current_, control_);
      add_errors(sheet);
    }
    add_evidence();
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] std::vector<Trial> trials_of(FitStage stage) const {
    std::vector<Trial> trials;
    for (const Sheet& sheet : sheets_) {
      if (sheet.table->kind->stage != stage) continue;
      for (const Experiment& experiment : sheet.table->experiments) {
        Trial trial{sheet.table, &experiment};
        for (const int row : experiment.rows) trial.weights.push_back(sheet.weights[row]);
        if (std::ranges::max(trial.weights) > 0) trials.push_back(std::move(trial));
      }
    }
    return trials;
  }

  void adopt(const Constant& constant, double value) {
    current_.set(constant.kind, constant.entry, constant.key, constant.text(value));
    outcome_.fitted.set(constant.kind, constant.entry, constant.key, constant.text(value));
  }

  void fit_together(const std::vector<Trial>& trials) {
    Fit fit(trials, current_, control_);
    fit.solve();
    if (!options_.leave_out.empty()) leave_each_out(trials, fit);
    for (const FittedConstant& fitted : fit.constants()) {
      adopt(fitted.constant, fitted.value);
      // Later stages ask what has been measured.
      current_.add(Evidence{fitted.constant.entry, std::string(trials.front().table->kind->name)});
      outcome_.constants.push_back(fitted);
    }
  }

  [[nodiscard]] std::string label_of(const Trial& trial, int row) const {
    return trial.table->file ? Row(*trial.table->file, trial.experiment->rows[row]).text(options_.leave_out) : "";
  }

  void leave_each_out(const std::vector<Trial>& trials, const Fit& fit) {
    std::map<std::string, std::map<int, std::vector<int>>> rows_of_label;  // By trial.
    for (int trial = 0; trial < count_of(trials); ++trial) {
      for (int row = 0; row < count_of(trials[trial].weights); ++row)
        rows_of_label[label_of(trials[trial], row)][trial].push_back(row);
    }
    rows_of_label.erase("");
    for (const auto& [label, rows] : rows_of_label) leave_out({rows.begin(), rows.end()}, trials, fit);
  }

  void leave_out(const std::vector<std::pair<int, std::vector<int>>>& rows_by_trial, const std::vector<Trial>& trials,
                 const Fit& fit) {
    std::vector<std::vector<double>> weights;
    weights.reserve(trials.size());
    for (const Trial& trial : trials) weights.push_back(trial.weights);
    for (const auto& [trial, rows] : rows_by_trial) {
      for (const int row : rows) weights[trial][row] = 0;
    }
    const Calibration without = fit.reweighted(weights);
    const auto predict = [&](int index) {
      const Trial& trial = trials[rows_by_trial[index].first];
      const std::vector<Answer> answers = trial.experiment->answer(without);
      Sheet& sheet = *std::ranges::find(sheets_, trial.table, &Sheet::table);
      for (const int row : rows_by_trial[index].second) sheet.left_out[trial.experiment->rows[row]] = answers[row];
    };
    for_each_in_parallel(count_of(rows_by_trial), predict, control_, "validating");
  }

  /// The default framework, if it has no runs of its own, takes the medians of the others. Its error is that of all
  /// the runs with those medians.
  void lend_typical_values() {
    constexpr int fewest_lenders = 3;
    std::set<std::string> lenders;
    for (const FittedConstant& fitted : outcome_.constants) {
      if (fitted.constant.kind == "frameworks") lenders.insert(fitted.constant.entry);
    }
    if (count_of(lenders) < fewest_lenders || lenders.contains(std::string(training_framework))) return;
    // Also the values that no row moved: a host's cost shows only where it is high, and those alone would be too high.
    std::map<std::string, std::vector<double>> values;
    for (const std::string& lender : lenders) {
      for (const Constant& constant : framework_constants({lender}, current_))
        values[constant.key].push_back(constant.value);
    }
    Calibration all_typical = current_;
    for (const Constant& constant : framework_constants({std::string(training_framework)}, current_)) {
      const double typical = median(values[constant.key]);
      adopt(constant, typical);
      for (const std::string& lender : lenders)
        all_typical.set(constant.kind, lender, constant.key, constant.text(typical));
    }
    const MeanError error = error_of_runs(all_typical);
    outcome_.fitted.add(Evidence{std::string(training_framework), std::string(training_table), "", error.rows,
                                 error.mean(), "the other frameworks"});
  }

  [[nodiscard]] MeanError error_of_runs(const Calibration& calibration) const {
    MeanError error;
    for (const Sheet& sheet : sheets_) {
      if (sheet.table->kind->name != training_table) continue;
      const std::vector<std::optional<Answer>> answers = sheet.table->answer(calibration, control_);
      for (int row = 0; row < count_of(answers); ++row) {
        const Observation& observed = sheet.table->observations[row];
        if (answers[row] && observed.is_measured()) error.add(observed.ratio(*answers[row]));
      }
    }
    return error;
  }

  void add_errors(const Sheet& sheet) {
    const std::string name(sheet.table->kind->name);
    const auto known = std::ranges::find(outcome_.errors, name, &TableErrors::name);
    TableErrors& errors = known != outcome_.errors.end() ? *known : outcome_.errors.emplace_back(TableErrors{name});
    for (int row = 0; row < count_of(sheet.after); ++row) {
      const Observation& observed = sheet.table->observations[row];
      const auto add = [&](MeanError Errors::* which, const std::optional<Answer>& answer) {
        if (!answer || !observed.is_measured()) return;
        (errors.all.*which).add(observed.ratio(*answer));
        (errors.by_source[observed.source].*which).add(observed.ratio(*answer));
      };
      const bool is_fitted = sheet.weights[row] > 0;
      add(is_fitted ? &Errors::fitted_before : &Errors::held_out_before, sheet.before[row]);
      add(is_fitted ? &Errors::fitted : &Errors::held_out, sheet.after[row]);
      add(&Errors::left_out, sheet.left_out[row]);
      if (is_fitted) outcome_.fitted.credit(observed.source);
    }
  }

  /// For each entry that was fitted, the error on the rows that depend on it.
  void add_evidence() {
    std::map<std::tuple<std::string, std::string, std::string>, MeanError> errors;
    for (const Sheet& sheet : sheets_) {
      const std::string table(sheet.table->kind->name);
      for (const Experiment& experiment : sheet.table->experiments) {
        std::set<std::string> entries = entries_of(experiment, current_);
        std::erase_if(
            entries, [&](const std::string& entry) { return find_named(outcome_.fitted.entries(), entry) == nullptr; });
        // Its rows speak for a device, although their constants went to its architecture.
        const std::string& device = sheet.table->observations[experiment.rows.front()].device;
        if (!entries.empty() && sheet.table->kind->kernel != nullptr) entries.insert(device);
        for (const int row : experiment.rows) {
          const Observation& observed = sheet.table->observations[row];
          for (const std::string& entry : observed.is_measured() ? entries : std::set<std::string>()) {
            const double ratio = observed.ratio(sheet.after[row].value_or(Answer()));
            errors[{entry, table, ""}].add(ratio);
            if (table == training_table && !observed.device.empty()) errors[{entry, table, observed.device}].add(ratio);
          }
        }
      }
    }
    for (const auto& [key, error] : errors) {
      const auto& [entry, table, device] = key;
      outcome_.fitted.add(Evidence{entry, table, device, error.rows, error.mean()});
    }
  }

  Calibration current_;
  const CalibrationOptions& options_;
  const RunControl& control_;
  std::vector<Sheet> sheets_;
  CalibrationOutcome outcome_;
};

}  // namespace

CalibrationOutcome calibrate(std::span<const Measurements> tables, const Calibration& start,
                             const CalibrationOptions& options, const RunControl& control) {
  return Calibrator(tables, start, options, control).run();
}

}  // namespace stepsim

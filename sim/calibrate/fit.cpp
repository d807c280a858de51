#include "sim/calibrate/fit.hpp"

#include <algorithm>
#include <cmath>

#include "sim/core/parallel.hpp"

namespace stepsim {
namespace {

/// As a share of the present cost, for a step of one spread.
constexpr double first_damping = 0.01;
constexpr double least_slope = 1e-3;
/// Slopes are taken over such changes of a logarithm. The first steps over the small kinks of a maximum, and the
/// second over a change of algorithm.
constexpr double usual_nudge = 0.04;
constexpr double wide_nudge = 0.4;

}  // namespace

Fit::Fit(std::vector<Trial> trials, Calibration calibration, const RunControl& control)
    : trials_(std::move(trials)), calibration_(std::move(calibration)), control_(control) {
  for (int trial = 0; trial < count_of(trials_); ++trial) {
    first_row_.push_back(count_of(objective_.weights));
    objective_.weights.insert(objective_.weights.end(), trials_[trial].weights.begin(), trials_[trial].weights.end());
    for (const Constant& constant : trials_[trial].experiment->constants(calibration_)) {
      const auto same = [&](const Constant& known) {
        return known.entry == constant.entry && known.key == constant.key;
      };
      const auto index = std::ranges::find_if(constants_, same) - constants_.begin();
      if (index == count_of(constants_)) {
        constants_.push_back(constant);
        trials_of_constant_.emplace_back();
        objective_.unknowns.push_back({std::log(constant.value), std::log(constant.least), std::log(constant.most)});
        model_.point.push_back(std::log(constant.value));
      }
      std::vector<int>& users = trials_of_constant_[index];
      if (users.empty() || users.back() != trial) users.push_back(trial);
    }
  }
  has_mattered_.resize(constants_.size());
  offsets_.resize(objective_.weights.size());
}

Calibration Fit::calibration_at(std::span<const double> point) const {
  Calibration calibration = calibration_;
  for (int index = 0; index < count_of(constants_); ++index) {
    const Constant& constant = constants_[index];
    const double value = std::clamp(std::exp(point[index]), constant.least, constant.most);
    calibration.set(constant.kind, constant.entry, constant.key, constant.exact_text(value));
  }
  return calibration;
}

void Fit::put_residuals(int trial, const Calibration& calibration, std::vector<double>& residuals) const {
  const auto& [table, experiment, weights] = trials_[trial];
  const std::vector<Answer> answers =
      experiment->sketch ? experiment->sketch(calibration) : experiment->answer(calibration);
  for (int row = 0; row < count_of(answers); ++row) {
    const int at = first_row_[trial] + row;
    const Observation& observed = table->observations[experiment->rows[row]];
    const bool counts = weights[row] > 0 && answers[row].time > Seconds(0);
    residuals[at] = counts ? std::log(observed.ratio(answers[row])) + offsets_[at] : 0;
  }
}

/// Makes the sketches exact at the present point.
void Fit::anchor_sketches() {
  const Calibration calibration = calibration_at(model_.point);
  const auto anchor = [&](int trial) {
    const Experiment& experiment = *trials_[trial].experiment;
    if (!experiment.sketch) return;
    const std::vector<Answer> exact = experiment.answer(calibration);
    const std::vector<Answer> rough = experiment.sketch(calibration);
    for (int row = 0; row < count_of(exact); ++row)
      offsets_[first_row_[trial] + row] = std::log(exact[row].time / rough[row].time);
  };
  for_each_in_parallel(count_of(trials_), anchor, control_, "fitting");
  model_.residuals = residuals_at(model_.point);
}

std::vector<double> Fit::residuals_at(std::span<const double> point) const {
  const Calibration calibration = calibration_at(point);
  std::vector<double> residuals(objective_.weights.size());
  for_each_in_parallel(
      count_of(trials_), [&](int trial) { put_residuals(trial, calibration, residuals); }, control_, "fitting");
  return residuals;
}

bool Fit::has_slope(int constant, int trial) const {
  const auto slopes = std::span(model_.slopes[constant]).subspan(first_row_[trial], trials_[trial].weights.size());
  return std::ranges::any_of(slopes, [](double slope) { return std::abs(slope) > least_slope; });
}

/// Unless `everywhere`, a slow trial on which a constant had no effect is taken to feel none still.
void Fit::renew_slopes(double nudge, bool everywhere) {
  std::vector<double> steps;
  std::vector<Calibration> nudged;
  std::vector<std::pair<int, int>> runs;
  for (int index = 0; index < count_of(constants_); ++index) {
    std::vector<double> point = model_.point;
    const Unknown& unknown = objective_.unknowns[index];
    const double size = std::min(nudge, unknown.spread());
    point[index] += steps.emplace_back(point[index] + size > unknown.most ? -size : size);
    nudged.push_back(calibration_at(point));
    for (const int trial : trials_of_constant_[index]) {
      if (everywhere || !trials_[trial].experiment->sketch || has_slope(index, trial)) runs.emplace_back(index, trial);
    }
  }
  model_.slopes.assign(constants_.size(), model_.residuals);
  const auto run = [&](int number) {
    const auto [index, trial] = runs[number];
    put_residuals(trial, nudged[index], model_.slopes[index]);
  };
  for_each_in_parallel(count_of(runs), run, control_, "fitting");
  for (int index = 0; index < count_of(constants_); ++index) {
    for (int row = 0; row < count_of(model_.residuals); ++row) {
      double& slope = model_.slopes[index][row];
      slope = (slope - model_.residuals[row]) / steps[index];
      if (std::abs(slope) > least_slope) has_mattered_[index] = true;
    }
  }
}

/// Whether it found a better point.
bool Fit::take_step(double& damping) {
  constexpr int most_tries = 3;
  for (int attempt = 0; attempt < most_tries; ++attempt) {
    std::vector<double> point = objective_.minimum(model_, damping * cost());
    std::vector<double> residuals = residuals_at(point);
    if (objective_.cost(point, residuals) < cost()) {
      model_.point = std::move(point);
      model_.residuals = std::move(residuals);
      damping /= 3;
      return true;
    }
    damping *= 10;
  }
  return false;
}

bool Fit::has_sketches() const {
  return std::ranges::any_of(trials_, [](const Trial& trial) { return trial.experiment->sketch != nullptr; });
}

void Fit::solve() {
  if (constants_.empty()) return;
  anchor_sketches();
  descend(usual_nudge);
  constexpr double stalled_error = 0.1;
  constexpr int most_restarts = 3;
  for (int restart = 0; restart < most_restarts && median_error() > stalled_error; ++restart) {
    const double before = cost();
    descend(wide_nudge);
    descend(usual_nudge);
    if (cost() > before * 0.9) break;
  }
  if (!has_sketches()) return;
  anchor_sketches();
  double damping = first_damping;
  take_step(damping);
}

double Fit::median_error() const {
  std::vector<double> errors;
  for (int row = 0; row < count_of(model_.residuals); ++row) {
    if (objective_.weights[row] > 0) errors.push_back(std::abs(model_.residuals[row]));
  }
  std::ranges::sort(errors);
  return errors.empty() ? 0 : errors[errors.size() / 2];
}

void Fit::descend(double nudge) {
  constexpr int most_rounds = 20;
  constexpr double least_gain = 0.01;
  double damping = first_damping;
  for (int round = 0; round < most_rounds; ++round) {
    renew_slopes(nudge, round == 0);
    const double before = cost();
    // The slopes serve for as long as the steps gain much.
    for (double last = before; take_step(damping) && cost() < last * 0.9;) last = cost();
    if (cost() > before * (1 - least_gain) - 1e-3) break;
  }
}

std::vector<FittedConstant> Fit::constants() const {
  if (constants_.empty()) return {};
  const std::vector<double> uncertainties = objective_.uncertainties(model_);
  std::vector<FittedConstant> fitted;
  for (int index = 0; index < count_of(constants_); ++index) {
    if (!has_mattered_[index]) continue;
    const Unknown& unknown = objective_.unknowns[index];
    const Constant& constant = constants_[index];
    const double at = model_.point[index];
    const double room = std::min(at - unknown.least, unknown.most - at);
    const double near = unknown.spread() / 100;
    const bool ran_into_bound = room < near && std::abs(at - unknown.start) > near;
    fitted.push_back({constant, std::clamp(std::exp(at), constant.least, constant.most),
                      uncertainties[index] < unknown.spread() / 2, ran_into_bound});
  }
  return fitted;
}

Calibration Fit::reweighted(std::span<const std::vector<double>> weights) const {
  if (constants_.empty()) return calibration_;
  Fit other = *this;
  std::vector<double>& by_row = other.objective_.weights;
  by_row.clear();
  for (const std::vector<double>& own : weights) by_row.insert(by_row.end(), own.begin(), own.end());
  if (has_sketches()) return calibration_at(other.objective_.minimum(model_, 0));
  for (int index = 0; index < count_of(constants_); ++index)
    other.model_.point[index] = objective_.unknowns[index].start;
  other.solve();
  return calibration_at(other.model_.point);
}

}  // namespace stepsim

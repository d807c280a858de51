#include "sim/calibrate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/calibrate/solver.hpp"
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

/// Simulating is what costs, so a fit solves a linear model of the residuals to the end, and simulates only to check
/// the step and now and then to renew the slopes.
class Fit {
 public:
  Fit(const Constants& constants, std::span<const Experiment> experiments, const RunControl& control)
      : constants_(constants), experiments_(experiments), control_(control), has_mattered_(constants.size()) {
    for (const Constant& constant : constants)
      objective_.unknowns.push_back({std::log(constant.value), std::log(constant.least), std::log(constant.most)});
    for (const Experiment& experiment : experiments) {
      first_row_.push_back(count_of(rows_));
      for (const Observation& observed : experiment.observations) {
        rows_.push_back(&observed);
        objective_.weights.push_back(observed.weight);
      }
      has_surrogates_ |= experiment.surrogate != nullptr;
    }
    offsets_.resize(rows_.size());
  }

  void solve() {
    constexpr double stalled_error = 0.1;
    constexpr int most_restarts = 3;
    model_.point.clear();
    for (const Unknown& unknown : objective_.unknowns) model_.point.push_back(unknown.start);
    anchor_surrogates();
    descend(usual_nudge);
    for (int restart = 0; restart < most_restarts && median_error() > stalled_error; ++restart) {
      const double before = cost();
      descend(wide_nudge);
      descend(usual_nudge);
      if (cost() > before * 0.9) break;
    }
    if (!has_surrogates_) return;
    anchor_surrogates();
    double damping = first_damping;
    take_step(damping);
  }

  [[nodiscard]] std::vector<FittedConstant> constants() const {
    const std::vector<double> values = values_at(model_.point);
    const std::vector<double> uncertainties = objective_.uncertainties(model_);
    std::vector<FittedConstant> fitted;
    for (int index = 0; index < count_of(constants_); ++index) {
      if (!has_mattered_[index]) continue;
      const Unknown& unknown = objective_.unknowns[index];
      const double at = model_.point[index];
      const double room = std::min(at - unknown.least, unknown.most - at);
      const double near = unknown.spread() / 100;
      const bool ran_into_bound = room < near && std::abs(at - unknown.start) > near;
      fitted.push_back({constants_[index], values[index], uncertainties[index] < unknown.spread() / 2, ran_into_bound});
    }
    return fitted;
  }

  [[nodiscard]] std::vector<std::optional<Seconds>> cross_validate() const {
    std::set<std::string> folds;
    for (const Observation* row : rows_) folds.insert(row->fold);
    folds.erase("");
    std::vector<std::optional<Seconds>> times(rows_.size());
    for (const std::string& fold : folds) {
      const std::vector<double> values = values_without(fold);
      const auto predict = [&](int number) {
        const Experiment& experiment = experiments_[number];
        if (std::ranges::count(experiment.observations, fold, &Observation::fold) == 0) return;
        const std::vector<Answer> answers = experiment.predictor(experiment.scenario_at(values));
        for (int row = 0; row < count_of(answers); ++row) {
          if (experiment.observations[row].fold == fold) times[first_row_[number] + row] = answers[row].time;
        }
      };
      for_each_in_parallel(count_of(experiments_), predict, control_, "validating");
    }
    return times;
  }

 private:
  [[nodiscard]] double cost() const { return objective_.cost(model_.point, model_.residuals); }

  [[nodiscard]] std::vector<double> values_at(std::vector<double> point) const {
    for (int index = 0; index < count_of(point); ++index)
      point[index] = std::clamp(std::exp(point[index]), constants_[index].least, constants_[index].most);
    return point;
  }

  /// Slow experiments are not simulated again for it: the linear model at the solution stands in.
  [[nodiscard]] std::vector<double> values_without(const std::string& fold) const {
    Fit rest = *this;
    for (int row = 0; row < count_of(rows_); ++row) {
      if (rows_[row]->fold == fold) rest.objective_.weights[row] = 0;
    }
    if (has_surrogates_) return values_at(rest.objective_.minimum(model_, 0));
    rest.solve();
    return values_at(rest.model_.point);
  }

  void put_residuals(int number, const std::vector<double>& point, std::vector<double>& residuals) const {
    const Experiment& experiment = experiments_[number];
    const Predictor& predictor = experiment.surrogate ? experiment.surrogate : experiment.predictor;
    int row = first_row_[number];
    for (const Answer& answer : predictor(experiment.scenario_at(values_at(point)))) {
      const bool counts = rows_[row]->weight > 0 && answer.time > Seconds(0);
      residuals[row] = counts ? std::log(answer.time / rows_[row]->time) + offsets_[row] : 0;
      ++row;
    }
  }

  [[nodiscard]] std::vector<double> residuals_at(const std::vector<double>& point) const {
    std::vector<double> residuals(rows_.size());
    const auto run = [&](int number) { put_residuals(number, point, residuals); };
    for_each_in_parallel(count_of(experiments_), run, control_, "fitting");
    return residuals;
  }

  /// Makes the surrogates exact at the present point.
  void anchor_surrogates() {
    const auto anchor = [&](int number) {
      const Experiment& experiment = experiments_[number];
      if (!experiment.surrogate) return;
      const Scenario scenario = experiment.scenario_at(values_at(model_.point));
      const std::vector<Answer> exact = experiment.predictor(scenario);
      const std::vector<Answer> rough = experiment.surrogate(scenario);
      for (int row = 0; row < count_of(exact); ++row)
        offsets_[first_row_[number] + row] = std::log(exact[row].time / rough[row].time);
    };
    for_each_in_parallel(count_of(experiments_), anchor, control_, "fitting");
    model_.residuals = residuals_at(model_.point);
  }

  [[nodiscard]] bool has_slope(int constant, int number) const {
    const std::span slopes(&model_.slopes[constant][first_row_[number]], experiments_[number].observations.size());
    return std::ranges::any_of(slopes, [](double slope) { return std::abs(slope) > least_slope; });
  }

  /// Unless `everywhere`, a slow experiment on which a constant had no effect is taken to feel none still.
  void renew_slopes(double nudge, bool everywhere) {
    std::vector<double> steps;
    for (int index = 0; index < count_of(constants_); ++index) {
      const Unknown& unknown = objective_.unknowns[index];
      const double size = std::min(nudge, unknown.spread());
      steps.push_back(model_.point[index] + size > unknown.most ? -size : size);
    }
    std::vector<std::pair<int, int>> trials;
    for (int number = 0; number < count_of(experiments_); ++number) {
      for (const int index : experiments_[number].free_constants) {
        if (everywhere || !experiments_[number].surrogate || has_slope(index, number))
          trials.emplace_back(index, number);
      }
    }
    model_.slopes.assign(constants_.size(), model_.residuals);
    const auto run = [&](int trial) {
      const auto [index, number] = trials[trial];
      std::vector<double> nudged = model_.point;
      nudged[index] += steps[index];
      put_residuals(number, nudged, model_.slopes[index]);
    };
    for_each_in_parallel(count_of(trials), run, control_, "fitting");
    for (int index = 0; index < count_of(constants_); ++index) {
      for (int row = 0; row < count_of(rows_); ++row) {
        double& slope = model_.slopes[index][row];
        slope = (slope - model_.residuals[row]) / steps[index];
        if (std::abs(slope) > least_slope) has_mattered_[index] = true;
      }
    }
  }

  /// Whether it found a better point.
  bool take_step(double& damping) {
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

  void descend(double nudge) {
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

  [[nodiscard]] double median_error() const {
    std::vector<double> errors;
    for (int row = 0; row < count_of(rows_); ++row) {
      if (objective_.weights[row] > 0) errors.push_back(std::abs(model_.residuals[row]));
    }
    std::ranges::sort(errors);
    return errors.empty() ? 0 : errors[errors.size() / 2];
  }

  const Constants& constants_;
  std::span<const Experiment> experiments_;
  const RunControl& control_;
  std::vector<const Observation*> rows_;  ///< Of each experiment in turn.
  std::vector<int> first_row_;            ///< By experiment.
  std::vector<double> offsets_;           ///< By row: the logarithm of the true answer over its surrogate.
  std::vector<bool> has_mattered_;        ///< By constant.
  bool has_surrogates_ = false;
  Objective objective_;
  Linearised model_;
};

}  // namespace

FitResult fit(const Constants& constants, std::span<const Experiment> experiments, const RunControl& control) {
  Fit whole(constants, experiments, control);
  whole.solve();
  return {whole.constants(), whole.cross_validate()};
}

}  // namespace stepsim

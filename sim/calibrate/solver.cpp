#include "sim/calibrate/solver.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/LevenbergMarquardt>

#include "sim/core/names.hpp"

namespace stepsim {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Errors below this count by their square, and larger ones by their size, so that outliers do not rule.
constexpr double noise = 0.03;

/// The number whose square is the soft L1 loss, 2 (sqrt(1 + z^2) - 1), of z = residual / noise.
double softened(double residual) {
  const double z = residual / noise;
  return z * std::sqrt(2 / (std::sqrt(1 + z * z) + 1));
}

double slope_of_softened(double residual) {
  const double root = std::sqrt(1 + std::pow(residual / noise, 2));
  return std::sqrt((root + 1) / 2) / (root * noise);
}

/// The linear model for Levenberg-Marquardt, which knows no bounds: an unknown is the sine of a free angle.
class InAngles : public Eigen::DenseFunctor<double> {
 public:
  InAngles(const Objective& objective, const Linearised& model, double damping)
      : DenseFunctor(count_of(model.point), count_of(model.residuals) + 2 * count_of(model.point)),
        objective_(objective),
        model_(model),
        pull_(std::sqrt(damping)) {}

  /// Never quite at a bound, where the sine is flat and an angle would stay for ever.
  [[nodiscard]] VectorXd first_angles() const {
    VectorXd angles(inputs());
    for (int index = 0; index < inputs(); ++index) {
      const Unknown& unknown = objective_.unknowns[index];
      const double sine = 2 * (model_.point[index] - unknown.least) / (unknown.most - unknown.least) - 1;
      angles[index] = std::asin(std::clamp(sine, -0.99, 0.99));
    }
    return angles;
  }

  [[nodiscard]] std::vector<double> point_at(const VectorXd& angles) const {
    std::vector<double> point(inputs());
    for (int index = 0; index < inputs(); ++index) {
      const Unknown& unknown = objective_.unknowns[index];
      point[index] = unknown.least + (unknown.most - unknown.least) * (1 + std::sin(angles[index])) / 2;
    }
    return point;
  }

  int operator()(const VectorXd& angles, VectorXd& terms) const {
    const std::vector<double> point = point_at(angles);
    const std::vector<double> residuals = residuals_at(point);
    const int rows = count_of(residuals);
    for (int row = 0; row < rows; ++row) terms[row] = std::sqrt(objective_.weights[row]) * softened(residuals[row]);
    for (int index = 0; index < inputs(); ++index) {
      const Unknown& unknown = objective_.unknowns[index];
      terms[rows + 2 * index] = (point[index] - unknown.start) / unknown.spread();
      terms[rows + 2 * index + 1] = pull_ * (point[index] - model_.point[index]) / unknown.spread();
    }
    return 0;
  }

  int df(const VectorXd& angles, MatrixXd& jacobian) const {
    std::vector<double> gains = residuals_at(point_at(angles));
    const int rows = count_of(gains);
    for (int row = 0; row < rows; ++row)
      gains[row] = std::sqrt(objective_.weights[row]) * slope_of_softened(gains[row]);
    jacobian.setZero();
    for (int index = 0; index < inputs(); ++index) {
      const Unknown& unknown = objective_.unknowns[index];
      const double turn = (unknown.most - unknown.least) * std::cos(angles[index]) / 2;
      for (int row = 0; row < rows; ++row) jacobian(row, index) = gains[row] * model_.slopes[index][row] * turn;
      jacobian(rows + 2 * index, index) = turn / unknown.spread();
      jacobian(rows + 2 * index + 1, index) = pull_ * turn / unknown.spread();
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<double> residuals_at(std::span<const double> point) const {
    std::vector<double> residuals = model_.residuals;
    for (int index = 0; index < inputs(); ++index) {
      const double moved = point[index] - model_.point[index];
      for (int row = 0; row < count_of(residuals); ++row) residuals[row] += model_.slopes[index][row] * moved;
    }
    return residuals;
  }

  const Objective& objective_;
  const Linearised& model_;
  double pull_;
};

}  // namespace

double Objective::cost(std::span<const double> point, std::span<const double> residuals) const {
  double sum = 0;
  for (int row = 0; row < count_of(residuals); ++row) sum += weights[row] * std::pow(softened(residuals[row]), 2);
  for (int index = 0; index < count_of(point); ++index)
    sum += std::pow((point[index] - unknowns[index].start) / unknowns[index].spread(), 2);
  return sum;
}

std::vector<double> Objective::minimum(const Linearised& model, double damping) const {
  constexpr int most_evaluations = 30;
  InAngles problem(*this, model, damping);
  Eigen::LevenbergMarquardt<InAngles> solver(problem);
  solver.setMaxfev(most_evaluations);
  solver.setFtol(1e-4);
  solver.setFactor(0.1);  // A first step of many radians would land anywhere.
  solver.setExternalScaling(true);
  solver.diag().setOnes(problem.inputs());
  VectorXd angles = problem.first_angles();
  solver.minimize(angles);
  return problem.point_at(angles);
}

std::vector<double> Objective::uncertainties(const Linearised& model) const {
  const int count = count_of(unknowns);
  MatrixXd information = MatrixXd::Zero(count, count);
  for (int row = 0; row < count_of(weights); ++row) {
    const double precision = weights[row] / (noise * noise + std::pow(model.residuals[row], 2));
    for (int first = 0; first < count; ++first) {
      for (int second = 0; second <= first; ++second)
        information(first, second) += precision * model.slopes[first][row] * model.slopes[second][row];
    }
  }
  for (int index = 0; index < count; ++index) information(index, index) += 1 / std::pow(unknowns[index].spread(), 2);
  const Eigen::LLT<MatrixXd> factors(information);
  std::vector<double> deviations(count);
  for (int index = 0; index < count; ++index) {
    const VectorXd column = factors.solve(VectorXd::Unit(count, index).eval());
    deviations[index] = std::sqrt(column[index]);
  }
  return deviations;
}

}  // namespace stepsim

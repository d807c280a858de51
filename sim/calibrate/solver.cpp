#include "sim/calibrate/solver.hpp"

#include <cmath>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/LevenbergMarquardt>

#include "sim/core/names.hpp"

namespace stepsim {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Errors below this count by their square, and larger ones by their size, so that outliers do not rule.
constexpr double noise = 0.03;

ArrayXd array_of(std::span<const double> values) {
  return ArrayXd::Map(values.data(), count_of(values));
}

template <class Member>
ArrayXd array_of(const std::vector<Unknown>& unknowns, Member member) {
  return ArrayXd::NullaryExpr(count_of(unknowns), [&](Eigen::Index at) { return std::invoke(member, unknowns[at]); });
}

MatrixXd jacobian_of(const Linearised& model) {
  const auto slope = [&](Eigen::Index row, Eigen::Index unknown) { return model.slopes[unknown][row]; };
  return MatrixXd::NullaryExpr(count_of(model.residuals), count_of(model.slopes), slope);
}

/// sqrt(1 + z^2) of z = residual / noise. The soft L1 loss is 2 (root - 1).
ArrayXd root_of(const ArrayXd& residuals) {
  return (1 + (residuals / noise).square()).sqrt();
}

/// The linear model as terms whose squares add up to the cost: one for each row, and for each unknown its distances
/// from the start and from the present point. Levenberg-Marquardt knows no bounds, so an unknown is the sine of a free
/// angle: middle + radius sin(angle).
struct InAngles : Eigen::DenseFunctor<double> {
  ArrayXd start, spread, middle, radius, point, residuals, root_weights;
  MatrixXd slopes;
  double pull;

  InAngles(const Objective& objective, const Linearised& model, double damping)
      : DenseFunctor(count_of(model.point), count_of(model.residuals) + 2 * count_of(model.point)),
        start(array_of(objective.unknowns, &Unknown::start)),
        spread(array_of(objective.unknowns, &Unknown::spread)),
        middle(array_of(objective.unknowns, [](const Unknown& one) { return (one.most + one.least) / 2; })),
        radius(array_of(objective.unknowns, [](const Unknown& one) { return (one.most - one.least) / 2; })),
        point(array_of(model.point)),
        residuals(array_of(model.residuals)),
        root_weights(array_of(objective.weights).sqrt()),
        slopes(jacobian_of(model)),
        pull(std::sqrt(damping)) {}

  [[nodiscard]] ArrayXd point_at(const VectorXd& angles) const { return middle + radius * angles.array().sin(); }
  [[nodiscard]] ArrayXd residuals_at(const ArrayXd& at) const {
    return residuals + (slopes * VectorXd(at - point)).array();
  }

  int operator()(const VectorXd& angles, VectorXd& terms) const {
    const ArrayXd at = point_at(angles);
    const ArrayXd errors = residuals_at(at);
    terms << ArrayXd(root_weights * errors / noise * (2 / (root_of(errors) + 1)).sqrt()),
        ArrayXd((at - start) / spread), ArrayXd(pull * (at - point) / spread);
    return 0;
  }

  int df(const VectorXd& angles, MatrixXd& jacobian) const {
    const ArrayXd root = root_of(residuals_at(point_at(angles)));
    const VectorXd gains = root_weights * ((root + 1) / 2).sqrt() / (root * noise);
    const VectorXd turns = radius * angles.array().cos();
    const MatrixXd distances = VectorXd(turns.array() / spread).asDiagonal();
    jacobian << MatrixXd(gains.asDiagonal() * slopes * turns.asDiagonal()), distances, MatrixXd(pull * distances);
    return 0;
  }
};

}  // namespace

double Objective::cost(std::span<const double> point, std::span<const double> residuals) const {
  const ArrayXd distances =
      (array_of(point) - array_of(unknowns, &Unknown::start)) / array_of(unknowns, &Unknown::spread);
  return (array_of(weights) * 2 * (root_of(array_of(residuals)) - 1)).sum() + distances.square().sum();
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
  // Never quite at a bound, where the sine is flat and an angle would stay for ever.
  VectorXd angles = ((problem.point - problem.middle) / problem.radius).max(-0.99).min(0.99).asin();
  solver.minimize(angles);
  const ArrayXd best = problem.point_at(angles);
  return {best.begin(), best.end()};
}

/// The covariance is the inverse of J^T W J + diag(1 / spread^2), where W trusts a row less the further off it is.
std::vector<double> Objective::uncertainties(const Linearised& model) const {
  const VectorXd precisions = array_of(weights) / (noise * noise + array_of(model.residuals).square());
  const MatrixXd slopes = jacobian_of(model);
  MatrixXd information = slopes.transpose().lazyProduct(MatrixXd(precisions.asDiagonal() * slopes));
  information.diagonal() += VectorXd(array_of(unknowns, &Unknown::spread).square().inverse());
  const MatrixXd covariance = information.llt().solve(MatrixXd::Identity(slopes.cols(), slopes.cols()));
  const ArrayXd deviations = covariance.diagonal().cwiseSqrt();
  return {deviations.begin(), deviations.end()};
}

}  // namespace stepsim

#include "sim/calibrate/solver.hpp"

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

/// Rows whose residuals are zero at `truth`, seen from the origin.
Linearised rows_around(const std::vector<double>& truth, int rows, Random& random) {
  Linearised model{std::vector<double>(truth.size()), std::vector<double>(rows)};
  for (const double value : truth) {
    std::vector<double>& slopes = model.slopes.emplace_back();
    for (int row = 0; row < rows; ++row) {
      slopes.push_back(random.below(2001) / 1000.0 - 1);
      model.residuals[row] -= slopes.back() * value;
    }
  }
  return model;
}

Objective objective_for(const Linearised& model) {
  return {std::vector<Unknown>(model.point.size(), {0, -1, 1}), std::vector<double>(model.residuals.size(), 1)};
}

TEST_CASE("The solver finds the constants behind its rows, outliers or not", "[calibrate]") {
  for (int seed = 0; seed < seeds(20); ++seed) {
    Random random(seed);
    std::vector<double> truth(1 + random.below(5));
    for (double& value : truth) value = random.below(1001) / 1000.0 - 0.5;
    Linearised model = rows_around(truth, 100, random);
    for (int row = 0; row < 5; ++row) model.residuals[row] += 2;  // Seven times too slow.
    const std::vector<double> found = objective_for(model).minimum(model, 0);
    for (int index = 0; index < count_of(truth); ++index) CHECK(found[index] == Approx(truth[index]).margin(0.01));
  }
}

TEST_CASE("The solver stays within the bounds", "[calibrate]") {
  Random random(1);
  const Linearised model = rows_around({3}, 50, random);
  const double found = objective_for(model).minimum(model, 0).front();
  CHECK(found <= 1);
  CHECK(found > 0.99);
}

TEST_CASE("Two constants with the same effect are unidentified, and share the change", "[calibrate]") {
  Random random(2);
  Linearised model = rows_around({0.4, 0.2, 0}, 50, random);
  model.slopes[2] = model.slopes[1];
  const Objective objective = objective_for(model);
  const std::vector<double> found = objective.minimum(model, 0);
  CHECK(found[1] == Approx(0.1).margin(0.01));
  CHECK(found[2] == Approx(0.1).margin(0.01));
  const std::vector<double> doubt = objective.uncertainties(model);
  const double spread = objective.unknowns.front().spread();
  CHECK(doubt[0] < spread / 4);
  // Only their sum is known, which leaves each with half of its variance.
  CHECK(doubt[1] == Approx(spread / std::sqrt(2)).epsilon(0.02));
}

}  // namespace
}  // namespace stepsim::test

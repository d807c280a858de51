#pragma once

#include <span>
#include <vector>

// Bounded, robust least squares on logarithms. A residual is log(predicted / measured).

namespace stepsim {

/// The logarithms of a constant's first value and of its bounds.
struct Unknown {
  double start = 0;
  double least = 0;
  double most = 0;

  /// How far from its start it is expected to lie. This holds a constant that the rows say little of.
  [[nodiscard]] double spread() const { return (most - least) / 4; }
};

/// The residuals near a point, as a linear function of the unknowns.
struct Linearised {
  std::vector<double> point;
  std::vector<double> residuals;
  std::vector<std::vector<double>> slopes;  ///< For each unknown, by row.
};

struct Objective {
  std::vector<Unknown> unknowns;
  std::vector<double> weights;  ///< By row.

  /// The soft L1 loss of the residuals, plus the squared distance from the start in spreads.
  [[nodiscard]] double cost(std::span<const double> point, std::span<const double> residuals) const;

  /// The point of least cost if the residuals were linear. With more `damping` it stays nearer to the present one.
  [[nodiscard]] std::vector<double> minimum(const Linearised& model, double damping) const;

  /// For each unknown, the standard deviation that the rows leave it.
  [[nodiscard]] std::vector<double> uncertainties(const Linearised& model) const;
};

}  // namespace stepsim

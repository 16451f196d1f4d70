#pragma once

#include <optional>
#include <vector>

#include "jetpinn/summary.hpp"
#include "solve/piece.hpp"

namespace jetpinn::solver {

/// Classical least squares on the readings, linearised in the unknowns' parameters and the free
/// modes. Vectors and matrices run over those, in the order of `Piece::directions`.
struct Regression {
  /// The Gauss-Newton step, and its length in standard errors.
  Vector step;
  double step_length = 0;
  /// How far the step, and the networks' own error, move the predictions relative to their size.
  double step_effect = 0;
  /// How far the networks' own error could move the estimates, in standard errors.
  double error_length = 0;
  /// It includes the networks' own error and the step not taken.
  Matrix covariance;
  /// The same from the readings' noise alone.
  Matrix noise_covariance;
  /// How far a unit of each direction moves the fields.
  Vector reach;
  /// Changes that no reading sees: orthonormal columns, in units of `reach`.
  Matrix blind;

  std::vector<NoiseReport> noise;
  /// False if there are too few readings to estimate a noise that was not stated.
  bool noise_known = true;
  /// A 95% interval is this many standard errors to either side.
  double quantile = 0;
  std::optional<double> p_value;
  /// The largest mean square misfit of a series of readings, relative to their size squared.
  double unexplained = 0;
  /// Twice the negative log-likelihood, up to a constant: differences are χ².
  double deviance = 0;

  /// Sets `p_value` from the readings with stated noise, and `quantile` from the others' freedom.
  void set_statistics(double chi_squared, double stated_freedom, double estimated_freedom);
  /// The step, damped until no component is longer than `limit`.
  [[nodiscard]] Vector step_within(double limit) const;
  /// Whether the readings fix the quantity with this gradient.
  [[nodiscard]] bool determines(const Vector& gradient) const;
};

/// A change that moves the fields by 1 and the readings by less than this is not seen.
inline constexpr double faintest_signal = 1e-4;

/// `Regression::reach` for these pieces' directions.
Vector reach_of(const Problem& problem, const std::vector<Piece>& pieces);

/// `error` is the fields' estimated relative error.
Regression regress(const Problem& problem, const std::vector<Piece>& pieces,
                   const Matrix& constraints, double error);

}  // namespace jetpinn::solver

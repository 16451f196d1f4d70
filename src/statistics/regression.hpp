#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "jetpinn/summary.hpp"
#include "statistics/bounded_step.hpp"
#include "statistics/series.hpp"

namespace jetpinn::statistics {

/// The noise of the series that share a level, by their term, kind and output; −1 if pooled.
struct NoiseLevel {
  double level = 1;
  /// The coefficient of a fitted autoregression.
  double whitening = 0;
};
using NoiseLevels = std::map<std::tuple<std::string, Series::Noise, int>, NoiseLevel>;

/// Maximum likelihood on some series, linearised. It knows nothing of the method that gave them.
/// Vectors and matrices run over their sensitivities.
struct Regression {
  BoundedStep steps;
  /// The step's length in standard errors, and how far it moves the fields relative to their size.
  double step_length = 0;
  double step_effect = 0;
  /// How far the solver's own error could move the estimates, in standard errors.
  double error_length = 0;
  /// It includes correlated noise, the solver's own error and the step not taken.
  Matrix covariance;
  /// The weighted normal matrix, and half the deviance's gradient.
  Matrix information;
  Vector gradient;
  /// The matrix's inverse on the directions that the rows see.
  Matrix inverse_information;
  /// How far a unit of each direction moves the fields.
  Vector field_effects;
  /// Changes that no row sees: orthonormal columns, in units of `field_effects`.
  Matrix null_space;

  /// The part of the covariance that rests on one estimated noise level.
  struct Share {
    Matrix covariance;
    double freedom = 0;
  };
  std::vector<Share> shares;
  NoiseLevels levels;
  std::vector<NoiseReport> noise;
  /// False if there are too few readings to estimate a noise that was not stated.
  bool noise_known = true;
  std::optional<double> p_value;
  /// The readings, less those that only repeat a condition; and less what the fit takes of them.
  double readings = 0;
  double freedom = 0;

  /// The largest mean square misfit of readings that share a noise level, over their size squared.
  double unexplained = 0;
  /// Neighbouring residuals are alike, whether from the noise or because the fit missed something.
  bool systematic = false;
  /// Much of a column's variation is left in residuals with a pattern, or the fit does no better
  /// than the readings' mean.
  bool leaves_signal = false;
  /// Why the model cannot be right, or a reading not; else empty.
  std::string misfit;
  std::vector<std::string> notes;
  /// Twice the negative log-likelihood, up to a constant: differences are χ².
  double deviance = 0;
  /// For each noise level, the deviance at a level of 1, and the weight that it has.
  Vector squares, weights;

  [[nodiscard]] const Vector& step() const { return steps.step(); }
  /// The 95% interval of a quantity with this gradient is so many standard errors to either side.
  [[nodiscard]] double quantile(const Vector& gradient) const;
  /// Whether the rows fix the quantity with this gradient.
  [[nodiscard]] bool determines(const Vector& gradient) const;
  [[nodiscard]] bool determines(Index direction) const {
    return determines(Vector::Unit(field_effects.size(), direction));
  }
  /// The null space in the directions' own units.
  [[nodiscard]] Matrix unseen_changes() const {
    return field_effects.cwiseInverse().asDiagonal() * null_space;
  }
};

/// `error` is the sensitivities' relative error, which must not pass for a signal. An empty `room`
/// is no limit. With `fixed` levels, it gives only the steps and the deviance at those.
Regression regress(std::vector<Series> all, Vector field_effects, double error, Room room = {},
                   const NoiseLevels* fixed = nullptr);

}  // namespace jetpinn::statistics

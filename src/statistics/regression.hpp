#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/summary.hpp"
#include "linalg/dense.hpp"

namespace jetpinn::statistics {

/// Rows with one noise level, linearised in the unknowns' parameters and the free modes.
struct Series {
  enum class Noise : std::uint8_t {
    stated,
    estimated,  ///< one level for all series of the same term
    model,      ///< the rows are no readings, and `noise` is how closely they are known to hold
  };

  std::string term;
  /// The columns of a `forward` response, with the corrected residual in place of the value.
  Matrix rows;
  /// Of the values: half their range.
  double size = 1;
  Noise kind = Noise::estimated;
  double noise = 1;
  /// Multiplies their weight in the fit, which is otherwise 1/noise².
  double emphasis = 1;
  /// For a fit that has been made with other weights: the one that these rows had.
  std::optional<double> fixed_weight{};
  /// The degrees of freedom that parameters outside the linearisation have taken.
  double absorbed = 0;
  /// The solver's error in each row, besides what the correction shows.
  double solver_error = 0;
};

/// Classical least squares on some series. It knows nothing of the method that gave them. Vectors
/// and matrices run over their sensitivities.
struct Regression {
  /// The Gauss-Newton step, and its length in standard errors.
  Vector step;
  double step_length = 0;
  /// How far the step moves the fields, relative to their size.
  double step_effect = 0;
  /// How far the solver's own error could move the estimates, in standard errors.
  double error_length = 0;
  /// It includes the solver's own error and the step not taken.
  Matrix covariance;
  /// The inverse of the weighted normal matrix, on the directions that the rows see.
  Matrix inverse_information;
  /// How far a unit of each direction moves the fields.
  Vector field_effects;
  /// Changes that no row sees: orthonormal columns, in units of `field_effects`.
  Matrix null_space;

  std::vector<NoiseReport> noise;
  /// False if there are too few readings to estimate a noise that was not stated.
  bool noise_known = true;
  /// That of the estimated noise levels; infinite if there are none.
  double freedom = HUGE_VAL;
  std::optional<double> p_value;
  /// The largest mean square misfit of a series of readings, relative to their size squared.
  double unexplained = 0;
  /// Neighbouring residuals are so alike that the fit has missed something.
  bool systematic = false;
  /// Twice the negative log-likelihood, up to a constant: differences are χ².
  double deviance = 0;

  /// A 95% interval is this many standard errors to either side.
  [[nodiscard]] double quantile() const;
  /// The step, damped until no component is longer than `limit`.
  [[nodiscard]] Vector step_within(double limit) const;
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

/// `error` is the sensitivities' relative error, which must not pass for a signal.
Regression regress(std::vector<Series> all, Vector field_effects, double error);

/// Relative to the readings' size, misfits below this are the solver's and not the data's.
inline constexpr double least_noise = 1e-9;

}  // namespace jetpinn::statistics

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/problem.hpp"
#include "linalg/dense.hpp"

namespace jetpinn::statistics {

/// Rows whose noise has one level, linearised in the unknowns' parameters and the free modes.
struct Series {
  enum class Noise : std::uint8_t {
    stated,
    estimated,
    prior,  ///< no reading, but a stated belief
    model,  ///< no readings, and `noise` is how closely the rows are known to hold
  };

  /// Series of the same term and output share an estimated level, and with `pooled` all outputs.
  std::string term;
  /// The columns of a `forward` response, with the corrected residual in place of the value.
  Matrix rows;
  /// Of the values, in the rows' units.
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

  int output = 0;
  bool pooled = false;
  bool heavy_tailed = false;
  /// Its rows are neighbours along a coordinate: the line, or the time of each of a few sensors.
  bool in_order = false;
  Correlation correlation = Correlation::none;
  /// Empty, or for each row.
  std::vector<Censoring> censoring{};
  /// Empty, or for each row the signed root of its deviance, where that is not its residual.
  Vector deviance_roots{};
  /// Sums over the readings, in their own units: the squares of the miss, of their distance from
  /// their mean, and of half their range.
  double squared_misses = 0;
  double squared_variation = 0;
  double squared_sizes = 0;
  /// The observation, and each row's position among its values.
  const Term* source = nullptr;
  std::vector<Index> readings{};
  /// The spread of the fields' own errors, where they may be rough in places.
  double roughness = 0;
};

/// A series for each of an observation's outputs, from a response at its points. Each row is
/// divided by how its noise varies, so that one level is left.
std::vector<Series> series_of(const Term& observation, const Matrix& response, double solver_error);

/// The noise's standard deviation at a level of 1, where the true value is `mean`.
double noise_spread(NoiseModel model, double mean);

/// What one row adds to the fit, as a function of its residual z in units of the noise.
struct RowLoss {
  /// Twice the negative log-likelihood, half its slope, and a positive curvature for that.
  double deviance = 0;
  double score = 0;
  double weight = 1;
  /// Its mean is 1 at the likeliest level of the noise.
  double square = 0;
};

RowLoss loss_of(const Series& series, Index row, double z);

/// Student's noise has this many degrees of freedom, which resists outliers and costs normal noise
/// little.
inline constexpr double student_freedom = 4;

/// Relative to the readings' size, misfits below this are the solver's and not the data's.
inline constexpr double least_noise = 1e-9;

}  // namespace jetpinn::statistics

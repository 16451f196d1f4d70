#pragma once

#include <optional>
#include <vector>

#include "statistics/series.hpp"

// What the residuals of series that share a noise level say about that noise. `absorbed` is the
// degrees of freedom that the fit has taken from them.
namespace jetpinn::statistics {

struct Autocorrelation {
  /// Between neighbouring residuals, as measured.
  double lag_one = 0;
  /// Of the autoregression that would leave such residuals after a fit.
  double coefficient = 0;
  /// White noise would be this alike in under one fit in a hundred.
  bool significant = false;
  /// How many independent readings the series amount to; of long ones, each by itself.
  double independent = HUGE_VAL;
};

Autocorrelation autocorrelation(const std::vector<const Series*>& pool, double absorbed);

/// Whether the residuals are correlated at any short lag, as those of a missed oscillation are even
/// where neighbours are not alike.
bool has_pattern(const std::vector<const Series*>& pool);

/// Whether the residuals swing from one sign to the other more regularly than any drift.
bool oscillates(const Series& series);

/// Sᵀ·R·S for the correlations R_ij = φ^|i−j|.
Matrix correlated_gram(const Eigen::Ref<const Matrix>& rows, double coefficient);

struct Outlier {
  const Series* series = nullptr;
  Index row = 0;
  /// Its residual over the spread of the rest.
  double distance = 0;
};

/// In spreads. Real noise has heavier tails than normal noise, and grows with the level. Only what
/// is absurd even so counts.
inline constexpr double absurd_distance = 10;

/// The worst reading, if it lies far beyond the rest and beyond `least_spread`.
std::optional<Outlier> find_outlier(const std::vector<const Series*>& pool, double absorbed,
                                    double least_spread);

}  // namespace jetpinn::statistics

#include "statistics/series.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "forward/approximation.hpp"
#include "geometry/landmarks.hpp"
#include "problem/terms.hpp"

namespace jetpinn::statistics {
namespace {

namespace column = forward::column;

/// How a reading's noise varies with the fitted value μ, and the residual and deviance in its
/// units.
struct Standardized {
  double spread = 1;
  double residual = 0;
  double deviance = 0;
};

/// Proportional and Poisson noise are fitted by quasi-likelihood: Gauss-Newton with the weights of
/// the present fit. Its deviance is 2·∫ (y − m)/V(m) dm from μ to y, for the variance V.
Standardized standardize(NoiseModel model, double fitted, double reading, double size) {
  // Keeps a fit that touches zero finite.
  const double mean = std::max(fitted, least_noise * least_noise * size);
  if (model == NoiseModel::lognormal) {
    const double residual = std::log(mean / reading);
    return {mean, residual, residual * residual};
  }
  if (model == NoiseModel::proportional) {
    const double spread = std::max(std::abs(fitted), mean);
    const double residual = (fitted - reading) / spread;
    const double ratio = reading / fitted;
    return {spread, residual, ratio > 0 ? 2 * (ratio - 1 - std::log(ratio)) : residual * residual};
  }
  if (model == NoiseModel::poisson) {
    return {std::sqrt(mean), (mean - reading) / std::sqrt(mean),
            2 * (mean - reading + (reading > 0 ? reading * std::log(reading / mean) : 0))};
  }
  return {1, fitted - reading, std::pow(fitted - reading, 2)};
}

}  // namespace

std::vector<Series> series_of(const Term& observation, const Matrix& response,
                              double solver_error) {
  if (!observation.region.cloud) return {};
  const Points& points = *observation.region.cloud;
  const NoiseDetails& details = observation.details;
  const Index outputs = observation.formula.outputs();
  std::vector<Index> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](Index a, Index b) { return points[a][0] < points[b][0]; };
  if (points.dimension == 1 && !std::is_sorted(order.begin(), order.end(), is_before))
    std::stable_sort(order.begin(), order.end(), is_before);

  const bool is_quasi =
      details.model == NoiseModel::proportional || details.model == NoiseModel::poisson;
  std::vector<Series> all;
  for (const double size : problem::reading_sizes(observation)) {
    Series& series = all.emplace_back(Series{observation.name, {}});
    series.output = static_cast<int>(all.size()) - 1;
    series.source = &observation;
    series.readings.reserve(order.size());
    for (const Index point : order) {
      const Index reading = point * outputs + series.output;
      if (!std::isnan(observation.values[reading])) series.readings.push_back(reading);
    }
    series.rows = response(series.readings, Eigen::all);
    const auto count = static_cast<double>(std::max<Index>(series.rows.rows(), 1));
    if (is_quasi) series.deviance_roots.resize(series.rows.rows());
    double spreads = 0;
    for (Index row = 0; row < series.rows.rows(); ++row) {
      const Index reading = series.readings[row];
      const double value = observation.values[reading];
      const double fitted = series.rows(row, column::value) + series.rows(row, column::correction);
      const Standardized own = standardize(details.model, fitted, value, size);
      const double deviation = details.deviations.empty() ? 1 : details.deviations[reading];
      if (own.spread * deviation != 1) series.rows.row(row) /= own.spread * deviation;
      series.rows(row, column::value) = own.residual / deviation;
      if (is_quasi) {
        series.deviance_roots[row] =
            std::copysign(std::sqrt(std::max(own.deviance, 0.0)), own.residual) / deviation;
      }
      spreads += std::pow(own.spread * deviation, 2);
      if (!details.censoring.empty()) series.censoring.push_back(details.censoring[reading]);
      if (details.censoring.empty() || details.censoring[reading] == Censoring::none)
        series.squared_misses += std::pow(fitted - value, 2);
    }
    series.squared_sizes = count * size * size;
    const bool relative =
        details.model == NoiseModel::lognormal || details.model == NoiseModel::proportional;
    series.size = relative && details.deviations.empty() ? 1
                  : spreads > 0                          ? size / std::sqrt(spreads / count)
                                                         : size;
    const bool stated = !observation.noise.empty() || !details.deviations.empty() ||
                        details.model == NoiseModel::poisson;
    series.kind = stated ? Series::Noise::stated : Series::Noise::estimated;
    series.noise = !observation.noise.empty()
                       ? observation.noise[series.output % observation.noise.size()]
                   : stated ? 1
                            : series.size;
    series.emphasis = observation.weight;
    series.solver_error = solver_error * series.size;
    series.pooled = details.pooled;
    series.heavy_tailed = details.model == NoiseModel::student;
    series.correlation = points.dimension == 1 ? details.correlation : Correlation::none;
  }
  return all;
}

double noise_spread(NoiseModel model, double mean) {
  return standardize(model, mean, mean, 0).spread;
}

RowLoss row_loss(double z, bool heavy_tailed, Censoring censoring) {
  if (censoring == Censoring::none && !heavy_tailed) return {z * z, z, 1, z * z};
  if (censoring == Censoring::none) {
    const double weight = (student_freedom + 1) / (student_freedom + z * z);
    return {(student_freedom + 1) * std::log1p(z * z / student_freedom), weight * z, weight,
            weight * z * z};
  }
  // With x how far the fit is on the wrong side of the limit, the likelihood is Φ(−x), and its
  // logarithm's slope the inverse Mills ratio λ = φ(x)/Φ(−x). Far out, λ ≈ x + 1/x.
  constexpr double far = 25;
  const double sign = censoring == Censoring::below ? 1 : -1;
  const double x = std::max(sign * z, -far);
  const double log_density = -x * x / 2 - std::log(2 * geometry::pi) / 2;
  const double log_chance =
      x < far ? std::log(std::erfc(x / std::sqrt(2)) / 2) : log_density - std::log(x + 1 / x);
  const double ratio = x < far ? std::exp(log_density - log_chance) : x + 1 / x;
  return {-2 * log_chance, sign * ratio, x < far ? ratio * (ratio - x) : 1, 1 + ratio * x};
}

}  // namespace jetpinn::statistics

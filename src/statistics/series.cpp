#include "statistics/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

#include "forward/approximation.hpp"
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

/// Sorts the points into runs along the coordinate that takes the most values. False if the runs
/// are too short to be series.
bool sort_into_runs(const Points& points, std::vector<Index>& order) {
  constexpr Index shortest_run = 8;
  const auto sort_by = [&](auto key) {
    if (!std::ranges::is_sorted(order, {}, key)) std::ranges::stable_sort(order, {}, key);
  };
  if (points.dimension == 1) {
    sort_by([&](Index i) { return points[i][0]; });
    return true;
  }
  const auto count_values = [&](auto key) {
    sort_by(key);
    return std::ranges::distance(
        order | std::views::chunk_by([&](Index a, Index b) { return key(a) == key(b); }));
  };
  const auto along = [&](int axis) { return [&, axis](Index i) { return points[i][axis]; }; };
  const int axis = std::ranges::max(std::views::iota(0, points.dimension), {},
                                    [&](int other) { return count_values(along(other)); });
  sort_by(along(axis));
  const Index runs = count_values([&](Index i) {
    std::array<double, max_coordinates> place{};
    std::copy_n(points[i], points.dimension, place.begin());
    place[axis] = 0;
    return place;
  });
  return shortest_run * runs <= points.size();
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
  const bool in_order = sort_into_runs(points, order);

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
    double mean = 0;
    for (const Index reading : series.readings) mean += observation.values[reading] / count;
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
      series.squared_variation += std::pow(value - mean, 2);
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
    series.in_order = in_order;
    series.correlation = details.correlation;
  }
  return all;
}

double noise_spread(NoiseModel model, double mean) {
  return standardize(model, mean, mean, 0).spread;
}

RowLoss loss_of(const Series& series, Index row, double z) {
  const Censoring censoring = series.censoring.empty() ? Censoring::none : series.censoring[row];
  if (censoring == Censoring::none && !series.heavy_tailed) return {z * z, z, 1, z * z};
  if (censoring == Censoring::none) {
    // The weights have the mean 1, and the curvature's mean is Fisher's (ν + 1)/(ν + 3).
    const double weight = (student_freedom + 1) / (student_freedom + z * z);
    return {(student_freedom + 1) * std::log1p(z * z / student_freedom), weight * z,
            weight * (student_freedom + 1) / (student_freedom + 3), weight * z * z};
  }
  // With x how far the fit is on the wrong side of the limit, the likelihood is Φ(−x), and its
  // logarithm's slope the inverse Mills ratio λ = φ(x)/Φ(−x). Far out, λ ≈ x + 1/x.
  constexpr double far = 25;
  const double sign = censoring == Censoring::below ? 1 : -1;
  const double x = std::max(sign * z, -far);
  const double log_density = -x * x / 2 - std::log(2 * std::numbers::pi) / 2;
  const double log_chance = x < far ? std::log(std::erfc(x / std::numbers::sqrt2) / 2)
                                    : log_density - std::log(x + 1 / x);
  const double ratio = x < far ? std::exp(log_density - log_chance) : x + 1 / x;
  return {-2 * log_chance, sign * ratio, x < far ? ratio * (ratio - x) : 1, 1 + ratio * x};
}

}  // namespace jetpinn::statistics

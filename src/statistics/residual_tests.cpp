#include "statistics/residual_tests.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/distributions/students_t.hpp>

#include "forward/approximation.hpp"
#include "statistics/definite_factor.hpp"

namespace jetpinn::statistics {
namespace {

/// n times the variance of a mean of n neighbours, over that of one: by batches of a long series.
/// It also sees a slow drift beneath white noise, which the lag-one correlation underrates.
double correlation_time(const Series& series) {
  constexpr Index batches = 25;
  constexpr Index shortest_batch = 8;
  const Index length = series.rows.rows() / batches;
  if (length < shortest_batch) return 1;
  const auto used = series.rows.col(0).head(length * batches);
  return used.reshaped(length, batches).colwise().sum().squaredNorm() / used.squaredNorm();
}

/// n·(1 − r₁)/(1 + r₁), with r₁ from Durbin and Watson's ratio: a wrong model often misses most at
/// an end, which lowers the plain r₁.
double independent_values(const Eigen::Ref<const Vector>& values) {
  const Index pairs = values.size() - 1;
  const double differences = (values.head(pairs) - values.tail(pairs)).squaredNorm();
  return static_cast<double>(values.size()) * differences /
         (4 * values.squaredNorm() - differences);
}

/// White noise on a trend would count for the more, the denser the readings. So the means of
/// batches are counted too. Those of a drift have two thirds of its roughness.
double independent_readings(const Series& series) {
  constexpr Index batches = 40;
  constexpr double smoothing = 2.0 / 3;
  const auto residuals = series.rows.col(0);
  const Index count = residuals.size();
  const double plain = independent_values(residuals);
  if (count < 2 * batches) return plain;
  const Vector means = Vector::NullaryExpr(batches, [&](Index batch) {
    return residuals(Eigen::seq(count * batch / batches, count * (batch + 1) / batches - 1)).mean();
  });
  return std::min(plain, independent_values(means) / smoothing);
}

/// A limit that the fit respects leaves next to no residual.
double measured_rows(const Series& series) {
  return static_cast<double>(series.censoring.empty()
                                 ? series.rows.rows()
                                 : std::ranges::count(series.censoring, Censoring::none));
}

/// Among few readings, an absurd one drags the fit and so swells the others' residuals. These are
/// the series' residuals after a linearised refit without it, its own being scaled for the refit's
/// uncertainty at that place.
Vector residuals_without(const Series& series, Index row) {
  constexpr double ridge = 1e-10;
  Matrix slopes = series.rows.rightCols(series.rows.cols() - forward::column::first_sensitivity);
  slopes.colwise().normalize();
  const Vector own = slopes.row(row);
  const DefiniteFactor factor(linalg::transposed_product(slopes, slopes) - own * own.transpose() +
                              ridge * Matrix::Identity(own.size(), own.size()));
  const Vector pull =
      slopes.transpose().lazyProduct(series.rows.col(0)) - series.rows(row, 0) * own;
  Vector residuals = series.rows.col(0) - slopes.lazyProduct(factor.solve(pull));
  residuals[row] /= std::sqrt(1 + own.dot(factor.solve(own).col(0)));
  return residuals;
}

}  // namespace

Autocorrelation autocorrelation(const std::vector<const Series*>& pool, double absorbed) {
  // The normal quantile of 0.996.
  constexpr double significant = 2.65;
  constexpr double fewest_pairs = 7;
  constexpr double long_series = 20;
  // A batch estimate must exceed the autoregression's by this to count, since it is noisy.
  constexpr double telling_ratio = 1.7;
  double products = 0;
  double squares = 0;
  double independent = 0;
  // Over the long series, weighted by their squares.
  double long_squares = 0;
  double long_independent = 0;
  double pairs = 0;
  const Series* longest = pool.front();
  for (const Series* series : pool) {
    const auto residuals = series->rows.col(0);
    const Index own = residuals.size() - 1;
    if (measured_rows(*series) < 2 || residuals.isZero(0)) continue;
    products += residuals.head(own).dot(residuals.tail(own));
    squares += residuals.squaredNorm();
    const double count = independent_readings(*series);
    independent += count;
    if (measured_rows(*series) >= long_series) {
      long_squares += residuals.squaredNorm();
      long_independent += residuals.squaredNorm() * count;
    }
    pairs += measured_rows(*series) - 1;
    if (series->rows.rows() > longest->rows.rows()) longest = series;
  }
  if (pairs < fewest_pairs || !(squares > 0)) return {};
  if (long_squares > squares / 2) independent = long_independent / long_squares;
  // For white noise, r₁ is about normal, with mean −p/n and variance 1/n. For an autoregression
  // its mean is φ − (2φ + p·(1 + φ))/n, if the p fitted directions are smooth.
  const double lag_one = products / squares;
  const double bias = absorbed / pairs;
  double coefficient = (lag_one + bias) / std::max(1 - bias - 2 / pairs, 0.5);
  const double time = correlation_time(*longest);
  if (time > telling_ratio * (1 + coefficient) / (1 - coefficient))
    coefficient = std::max(coefficient, (time - 1) / (time + 1));
  const double most = 1 - 2 / static_cast<double>(longest->rows.rows() + 1);
  return {lag_one, std::clamp(coefficient, -most, most),
          (lag_one + bias) * std::sqrt(pairs) > significant, independent};
}

bool has_pattern(const std::vector<const Series*>& pool) {
  // Ljung and Box: for white noise, Σ n²·r_k²/(n − k) is χ². This is its quantile of 0.999.
  constexpr Index lags = 6;
  constexpr double significant = 22.46;
  double statistic = 0;
  for (Index lag = 1; lag <= lags; ++lag) {
    double products = 0;
    double squares = 0;
    double count = 0;
    double pairs = 0;
    for (const Series* series : pool) {
      const auto residuals = series->rows.col(0);
      const Index own = std::max<Index>(residuals.size() - lag, 0);
      products += residuals.head(own).dot(residuals.tail(own));
      squares += residuals.squaredNorm();
      count += static_cast<double>(residuals.size());
      pairs += static_cast<double>(own);
    }
    if (pairs > 0) statistic += std::pow(count * products / squares, 2) / pairs;
  }
  return statistic > significant;
}

bool oscillates(const Series& series) {
  // Neighbours are averaged until half a period is a short lag, at which the correlation is near
  // −1.
  constexpr Index lags = 4;
  constexpr Index fewest_values = 30;
  constexpr double strong = 0.6;
  constexpr double std_errors = 4.3;
  for (Vector values = series.rows.col(0); values.size() >= fewest_values;) {
    const Index count = values.size();
    const double least = std::max(strong, std_errors / std::sqrt(count)) * values.squaredNorm();
    for (Index lag = 1; lag <= lags; ++lag) {
      if (-values.head(count - lag).dot(values.tail(count - lag)) > least) return true;
    }
    values = (values(Eigen::seqN(0, count / 2, 2)) + values(Eigen::seqN(1, count / 2, 2))).eval();
  }
  return false;
}

Matrix correlated_gram(const Eigen::Ref<const Matrix>& rows, double coefficient) {
  // R = L + Lᵀ − I, where L·S is the recursion y_i = S_i + φ·y_{i−1}.
  Matrix filtered = rows;
  for (Index c = 0; c < rows.cols(); ++c) {
    for (Index i = 1; i < rows.rows(); ++i) filtered(i, c) += coefficient * filtered(i - 1, c);
  }
  const Matrix half = rows.transpose() * (filtered - rows / 2);
  return half + half.transpose();
}

std::optional<Outlier> find_outlier(const std::vector<const Series*>& pool, double absorbed,
                                    double least_spread) {
  constexpr double false_alarms = 1e-3;
  constexpr double trimmed_share = 0.05;
  constexpr double least_freedom = 3;
  constexpr Index most_dragged = 200;
  const auto for_each_measured = [&](auto visit) {
    for (const Series* series : pool) {
      for (Index row = 0; row < series->rows.rows(); ++row) {
        if (series->censoring.empty() || series->censoring[row] == Censoring::none)
          visit(series, row);
      }
    }
  };
  Outlier worst;
  for_each_measured([&](const Series* series, Index row) {
    if (const double size = std::abs(series->rows(row, 0)); size > worst.distance)
      worst = {series, row, size};
  });
  if (worst.series == nullptr) return std::nullopt;
  const Matrix& rows = worst.series->rows;
  const Index directions = rows.cols() - forward::column::first_sensitivity;
  Vector own = rows.col(0);
  if (pool.size() == 1 && worst.series->censoring.empty() && directions > 0 &&
      rows.rows() <= most_dragged && static_cast<double>(directions) < absorbed + 1) {
    own = residuals_without(*worst.series, worst.row);
    worst.distance = std::abs(own[worst.row]);
  }
  std::vector<double> squares;
  for_each_measured([&](const Series* series, Index row) {
    squares.push_back(std::pow(series == worst.series ? own[row] : series->rows(row, 0), 2));
  });
  const auto count = static_cast<double>(squares.size());
  const auto rest = static_cast<Index>(count - std::ceil(trimmed_share * count));
  const double freedom = static_cast<double>(rest) - absorbed;
  if (freedom < least_freedom || worst.distance <= absurd_distance * least_spread)
    return std::nullopt;
  std::nth_element(squares.begin(), squares.begin() + rest, squares.end());
  const double spread = std::sqrt(Eigen::Map<Vector>(squares.data(), rest).sum() / freedom);
  worst.distance /= std::max(spread, least_spread);
  const bool absurd =
      worst.distance > absurd_distance &&
      2 * count * cdf(complement(boost::math::students_t(freedom), worst.distance)) < false_alarms;
  return absurd ? std::optional(worst) : std::nullopt;
}

}  // namespace jetpinn::statistics

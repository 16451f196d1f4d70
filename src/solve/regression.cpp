#include "solve/regression.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "problem/discretize.hpp"
#include "solve/linearize.hpp"

namespace jetpinn::solver {
namespace {

/// Relative to the readings' size, misfits below this are the solver's and not the data's.
constexpr double least_noise = 1e-9;

/// The readings of one output of one term.
struct Series {
  /// Of the response's columns, with the corrected residual in place of the value.
  Matrix gram;
  double count = 0;
  double size = 1;
  double noise = 1;
  /// Series with the same number share one estimated noise level; −1 if it is stated.
  int pool = -1;
  bool is_constraint = false;

  [[nodiscard]] auto information() const {
    const Index n = gram.rows() - column::first_sensitivity;
    return gram.bottomRightCorner(n, n);
  }
  [[nodiscard]] auto pull(Index on) const {
    return gram.col(on).tail(gram.rows() - column::first_sensitivity);
  }
  [[nodiscard]] double squares_after(const Vector& step) const {
    return std::max(0.0, gram(0, 0) + step.dot(2 * pull(column::value) + information() * step));
  }
};

std::vector<Series> series_of(const Problem& problem, const std::vector<Piece>& pieces) {
  std::vector<Series> all;
  for (int t = 0; t < static_cast<int>(problem.terms.size()); ++t) {
    const Term& term = problem.terms[t];
    if (term.role != Term::Role::observation) continue;
    const Index outputs = term.formula.outputs();
    const Matrix response = respond(pieces, problem.domain, term.formula, *term.region.cloud);
    const std::vector<double> sizes = problem::reading_sizes(term);
    for (Index k = 0; k < outputs; ++k) {
      Matrix rows(term.region.cloud->size(), response.cols());
      Index count = 0;
      for (Index row = k; row < response.rows(); row += outputs) {
        if (std::isnan(term.values[row])) continue;
        rows.row(count) = response.row(row);
        rows(count++, column::value) += response(row, column::correction) - term.values[row];
      }
      const bool stated = !term.noise.empty();
      all.push_back({optimize::transposed_product(rows.topRows(count), rows.topRows(count)),
                     static_cast<double>(count), sizes[k],
                     stated ? term.noise[k % term.noise.size()] : sizes[k], stated ? -1 : t});
    }
  }
  return all;
}

/// Splits the directions into those that the readings see, which it returns, and `result.blind`.
Matrix visible_directions(const std::vector<Series>& all, double error, Regression& result) {
  const Index n = result.reach.size();
  Matrix signal = Matrix::Zero(n, n);
  for (const Series& series : all) {
    signal += series.information() / (std::max(series.count, 1.0) * series.size * series.size);
  }
  const auto per_reach = result.reach.cwiseInverse().eval();
  const auto [squares, directions] =
      optimize::spectrum(per_reach.asDiagonal() * signal * per_reach.asDiagonal());
  // Sensitivities are less exact than the fields, and their error must not pass for a signal.
  const double faintest = std::clamp(10 * error, faintest_signal, 5e-3);
  const Index seen = (squares.array() > faintest * faintest).count();
  result.blind = directions.rightCols(n - seen);
  return per_reach.asDiagonal() * directions.leftCols(seen);
}

Vector weighted_pull(const std::vector<Series>& all, Index on, Index n) {
  Vector pull = Vector::Zero(n);
  for (const Series& series : all) pull += series.pull(on) / (series.noise * series.noise);
  return pull;
}

void fit_at_present_noise(const std::vector<Series>& all, const Matrix& visible,
                          Regression& result) {
  const Index n = visible.rows();
  Matrix information = Matrix::Zero(n, n);
  for (const Series& series : all) information += series.information() / std::pow(series.noise, 2);
  result.covariance.setZero(n, n);
  if (visible.cols() > 0) {
    const auto [values, vectors] = optimize::spectrum(visible.transpose() * information * visible);
    const Matrix root = visible * vectors *
                        values.cwiseMax(1e-15 * values[0]).cwiseSqrt().cwiseInverse().asDiagonal();
    result.covariance = root * root.transpose();
  }
  result.step = -result.covariance * weighted_pull(all, column::value, n);
  result.step_length = std::sqrt(std::abs(result.step.dot(information * result.step)));
}

/// Sums over the series that share a noise level.
struct Pool {
  double squares = 0;
  double squares_now = 0;
  double count = 0;
  double freedom = 0;
  double size = 0;
};

Pool pool_of(const std::vector<Series>& all, int number, const Regression& result) {
  Pool pool;
  for (const Series& series : all) {
    if (series.pool != number || series.is_constraint) continue;
    const double variance = series.noise * series.noise;
    const double unit = number < 0 ? variance : 1;
    pool.squares += series.squares_after(result.step) / unit;
    pool.squares_now += series.gram(0, 0) / unit;
    pool.count += series.count;
    pool.freedom +=
        series.count - result.covariance.cwiseProduct(series.information()).sum() / variance;
    pool.size = std::max(pool.size, series.size);
  }
  return pool;
}

constexpr double least_freedom = 0.5;

/// Returns true if any level has changed.
bool estimate_noise(std::vector<Series>& all, const Regression& result) {
  std::vector<double> levels;
  for (const Series& series : all) {
    const Pool pool = pool_of(all, series.pool, result);
    const bool estimated = series.pool >= 0 && pool.freedom > least_freedom;
    levels.push_back(estimated
                         ? std::max(std::sqrt(pool.squares / pool.freedom), least_noise * pool.size)
                         : series.noise);
  }
  bool changed = false;
  for (std::size_t i = 0; i < all.size(); ++i) {
    changed = changed || std::abs(levels[i] / all[i].noise - 1) > 1e-6;
    all[i].noise = levels[i];
  }
  return changed;
}

void judge_noise(const Problem& problem, const std::vector<Series>& all, Regression& result) {
  const Pool stated = pool_of(all, -1, result);
  result.deviance = stated.squares_now;
  double freedom = 0;
  auto series = all.begin();
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation) continue;
    if (series->pool >= 0) {
      const Pool pool = pool_of(all, series->pool, result);
      // Fits that differ by less than the solver can resolve are equally good.
      const double floor = pool.count * std::pow(1e3 * least_noise * pool.size, 2);
      result.deviance += pool.count * std::log(pool.squares_now + floor);
      result.noise_known = result.noise_known && pool.freedom > least_freedom;
      freedom += pool.freedom;
    }
    NoiseReport& report = result.noise.emplace_back(NoiseReport{term.name, {}, series->pool < 0});
    for (int k = 0; k < term.formula.outputs(); ++k) report.levels.push_back((series++)->noise);
  }
  result.set_statistics(stated.squares, stated.freedom, freedom);
}

}  // namespace

Vector reach_of(const Problem& problem, const std::vector<Piece>& pieces) {
  // An unknown that hardly moves the fields is measured against its own relative change.
  constexpr double least_reach = 1e-2;
  const problem::Model& model = pieces.back().model;
  const Matrix response = probe_response(problem, pieces);
  Vector reach = response.rightCols(response.cols() - column::first_sensitivity).colwise().norm();
  for (Index k = 0; k < static_cast<Index>(model.unknowns.size()); ++k) {
    const double units =
        model.unknowns[k].is_free() ? std::abs(model.parameters[model.weight_count() + k]) : 1;
    reach[k] = std::max(reach[k], least_reach / std::max(units, 1.0));
  }
  return reach;
}

void Regression::set_statistics(double chi_squared, double stated_freedom,
                                double estimated_freedom) {
  if (stated_freedom > least_freedom && std::isfinite(chi_squared)) {
    p_value = cdf(complement(boost::math::chi_squared(stated_freedom), chi_squared));
  }
  const boost::math::students_t spread(estimated_freedom > least_freedom ? estimated_freedom : 1e9);
  quantile = boost::math::quantile(spread, 0.975);
}

Vector Regression::step_within(double limit) const {
  if (step.size() == 0 || step.lpNorm<Eigen::Infinity>() <= limit) return step;
  const auto [variances, axes] = optimize::spectrum(noise_covariance);
  Vector damped = step;
  for (double damping = 0.1 / variances[0];
       damped.lpNorm<Eigen::Infinity>() > limit && std::isfinite(damping); damping *= 1.5) {
    damped = axes *
             ((axes.transpose() * step).array() / (1 + damping * variances.array().abs())).matrix();
  }
  return damped;
}

bool Regression::determines(const Vector& gradient) const {
  constexpr double rounding = 0.03;
  const Vector scaled = gradient.cwiseQuotient(reach);
  return blind.cols() == 0 || (blind.transpose() * scaled).norm() <= rounding * scaled.norm();
}

Regression regress(const Problem& problem, const std::vector<Piece>& pieces,
                   const Matrix& constraints, double error) {
  std::vector<Series> all = series_of(problem, pieces);
  if (constraints.rows() > 0) {
    all.push_back(
        {constraints.transpose() * constraints, 1, 1, std::max(error, least_noise), -1, true});
  }
  Regression result;
  result.reach = reach_of(problem, pieces);
  const Matrix visible = visible_directions(all, error, result);
  fit_at_present_noise(all, visible, result);
  for (int round = 0; round < 30 && estimate_noise(all, result); ++round) {
    fit_at_present_noise(all, visible, result);
  }
  judge_noise(problem, all, result);

  double error_squares = 0;
  for (const Series& series : all) {
    error_squares +=
        series.gram(column::correction, column::correction) / std::pow(series.noise, 2);
    const double spread = std::max(series.count, 1.0) * series.size * series.size;
    result.unexplained = std::max(result.unexplained, series.gram(0, 0) / spread);
    if (series.is_constraint) result.deviance += std::log(series.gram(0, 0) + 1e-12);
  }
  result.error_length = std::sqrt(error_squares);
  result.step_effect = result.step.cwiseProduct(result.reach).norm();
  const Vector shift = result.covariance * weighted_pull(all, column::correction, visible.rows());
  result.noise_covariance = result.covariance;
  result.covariance += shift * shift.transpose() + result.step * result.step.transpose();
  return result;
}

}  // namespace jetpinn::solver

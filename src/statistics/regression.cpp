#include "statistics/regression.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "forward/approximation.hpp"

namespace jetpinn::statistics {
namespace {

namespace column = forward::column;
using Noise = Series::Noise;

/// A change that moves the fields by 1 and the rows by less than this is not seen. With inexact
/// sensitivities it is more, but never more than the second.
constexpr double faintest_signal = 1e-4;
constexpr double faintest_signal_at_most = 5e-3;
/// A noise level needs about one reading to spare.
constexpr double least_freedom = 0.5;
constexpr int most_noise_rounds = 30;

/// A series with its sums of products.
struct Summed : Series {
  Matrix gram;

  [[nodiscard]] double count() const { return static_cast<double>(rows.rows()); }
  [[nodiscard]] double weight() const { return fixed_weight.value_or(emphasis / (noise * noise)); }
  [[nodiscard]] Index directions() const { return gram.rows() - column::first_sensitivity; }
  [[nodiscard]] auto information() const {
    return gram.bottomRightCorner(directions(), directions());
  }
  [[nodiscard]] auto gradient(Index of) const { return gram.col(of).tail(directions()); }
  [[nodiscard]] double squares() const { return gram(column::value, column::value); }
  /// The rows' weight if their values were as large as their size.
  [[nodiscard]] double per_size() const { return 1 / (std::max(count(), 1.0) * size * size); }
};

/// Sums over the series that share a noise level.
struct Pool {
  double squares_after_step = 0;
  double squares = 0;
  double count = 0;
  double freedom = 0;
  double size = 0;
};

/// With weights W and sensitivities S, the step is −A⁻¹·SᵀW·r where A = SᵀWS. For noise of variance
/// Σ its covariance is A⁻¹·SᵀWΣWS·A⁻¹, which is A⁻¹ where W = Σ⁻¹.
class Engine {
 public:
  Engine(std::vector<Series> all, Vector field_effects) {
    result_.field_effects = std::move(field_effects);
    for (Series& series : all) {
      Matrix gram = linalg::transposed_product(series.rows, series.rows);
      all_.push_back({std::move(series), std::move(gram)});
    }
  }

  Regression run(double error) {
    split_directions(error);
    fit();
    for (int round = 0; round < most_noise_rounds && estimate_noise(); ++round) fit();
    judge_noise();
    set_covariance();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Index size() const { return result_.field_effects.size(); }

  template <class Weight>
  [[nodiscard]] Matrix information(Weight weight) const {
    Matrix sum = Matrix::Zero(size(), size());
    for (const Summed& series : all_) sum += weight(series) * series.information();
    return sum;
  }

  [[nodiscard]] Vector weighted_gradient(Index of) const {
    Vector sum = Vector::Zero(size());
    for (const Summed& series : all_) sum += series.weight() * series.gradient(of);
    return sum;
  }

  void split_directions(double error) {
    const Matrix per_effect = result_.field_effects.cwiseInverse().asDiagonal();
    const auto [squares, directions] = linalg::spectrum(
        per_effect * information([](const Summed& s) { return s.per_size(); }) * per_effect);
    const double faintest = std::clamp(10 * error, faintest_signal, faintest_signal_at_most);
    const Index seen = (squares.array() > faintest * faintest).count();
    result_.null_space = directions.rightCols(size() - seen);
    visible_ = per_effect * directions.leftCols(seen);
  }

  void fit() {
    constexpr double rounding = 1e-15;
    const Matrix normal = information([](const Summed& s) { return s.weight(); });
    result_.inverse_information.setZero(size(), size());
    if (visible_.cols() > 0) {
      const auto [values, vectors] = linalg::spectrum(visible_.transpose() * normal * visible_);
      const Matrix root =
          visible_ * vectors *
          values.cwiseMax(rounding * values[0]).cwiseSqrt().cwiseInverse().asDiagonal();
      result_.inverse_information = root * root.transpose();
    }
    result_.step = -result_.inverse_information * weighted_gradient(column::value);
    result_.step_length = std::sqrt(std::abs(result_.step.dot(normal * result_.step)));
    result_.step_effect = result_.step.cwiseProduct(result_.field_effects).norm();
  }

  /// Stated levels are one pool, in units of their noise and the solver's error together.
  [[nodiscard]] Pool pool_of(Noise kind, const std::string& term) const {
    Pool pool;
    const Vector& step = result_.step;
    for (const Summed& series : all_) {
      if (series.kind != kind || (kind == Noise::estimated && series.term != term)) continue;
      const double unit = kind == Noise::stated ? series.noise * series.noise +
                                                      series.solver_error * series.solver_error
                                                : 1;
      const double change =
          step.dot(2 * series.gradient(column::value) + series.information() * step);
      pool.squares_after_step += std::max(0.0, series.squares() + change) / unit;
      pool.squares += series.squares() / unit * (kind == Noise::stated ? series.emphasis : 1);
      pool.count += series.count();
      pool.freedom +=
          series.count() - series.absorbed -
          series.weight() * result_.inverse_information.cwiseProduct(series.information()).sum();
      pool.size = std::max(pool.size, series.size);
    }
    return pool;
  }

  /// Returns true if any level has changed.
  bool estimate_noise() {
    constexpr double steady = 1e-6;
    std::vector<double> levels;
    for (const Summed& series : all_) {
      const Pool pool = pool_of(Noise::estimated, series.term);
      const bool estimated = series.kind == Noise::estimated && pool.freedom > least_freedom;
      levels.push_back(estimated ? std::max(std::sqrt(pool.squares_after_step / pool.freedom),
                                            least_noise * pool.size)
                                 : series.noise);
    }
    bool changed = false;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      changed |= std::abs(levels[i] / all_[i].noise - 1) > steady;
      all_[i].noise = levels[i];
    }
    return changed;
  }

  /// The lag-one autocorrelation of white noise is about normal, with variance 1/n.
  static bool is_systematic(const Summed& series) {
    constexpr double significant = 2;
    const auto residuals = series.rows.col(column::value);
    const Index pairs = residuals.size() - 1;
    const double least = 1e3 * least_noise * series.size + series.solver_error;
    return pairs > 0 && series.squares() > series.count() * least * least &&
           residuals.head(pairs).dot(residuals.tail(pairs)) * std::sqrt(series.count()) >
               significant * series.squares();
  }

  void judge_noise() {
    const Pool stated = pool_of(Noise::stated, "");
    if (stated.freedom > least_freedom && std::isfinite(stated.squares_after_step)) {
      result_.p_value =
          cdf(complement(boost::math::chi_squared(stated.freedom), stated.squares_after_step));
    }
    result_.deviance = stated.squares;
    double freedom = 0;
    for (const Summed& series : all_) {
      // Fits that differ by less than the solver can resolve are equally good.
      const double floor = std::pow(1e3 * least_noise * series.size, 2);
      if (series.kind == Noise::model) {
        if (!series.fixed_weight) result_.deviance += std::log(series.squares() + floor);
        continue;
      }
      result_.unexplained = std::max(result_.unexplained, series.squares() * series.per_size());
      result_.systematic |= is_systematic(series);
      if (result_.noise.empty() || result_.noise.back().term != series.term) {
        result_.noise.push_back({series.term, {}, series.kind == Noise::stated});
        const Pool pool = pool_of(Noise::estimated, series.term);
        if (series.kind == Noise::estimated) {
          result_.deviance +=
              series.emphasis * pool.count * std::log(pool.squares + pool.count * floor);
          result_.noise_known &= pool.freedom > least_freedom;
          freedom += pool.freedom;
        }
      }
      result_.noise.back().levels.push_back(series.noise);
    }
    if (freedom > least_freedom) result_.freedom = freedom;
  }

  void set_covariance() {
    const Matrix& inverse = result_.inverse_information;
    double corrected = 0;
    double uncorrected = 0;
    for (const Summed& series : all_) {
      const double variance = series.noise * series.noise;
      corrected += series.gram(column::correction, column::correction) / variance;
      uncorrected += series.count() * series.solver_error * series.solver_error / variance;
    }
    result_.error_length = std::sqrt(corrected + uncorrected);
    const Vector shift = inverse * weighted_gradient(column::correction);
    const bool optimal = std::all_of(all_.begin(), all_.end(), [](const Summed& series) {
      return !series.fixed_weight && series.emphasis == 1;
    });
    const Matrix from_noise = optimal ? inverse
                                      : Matrix(inverse * information([](const Summed& s) {
                                                 return std::pow(s.weight() * s.noise, 2);
                                               }) *
                                               inverse);
    // An error of unknown shape moves the estimates by at most its length.
    result_.covariance = (1 + uncorrected) * from_noise + shift * shift.transpose() +
                         result_.step * result_.step.transpose();
  }

  std::vector<Summed> all_;
  Regression result_;
  Matrix visible_;
};

}  // namespace

double Regression::quantile() const {
  constexpr double nearly_normal = 1e9;
  return boost::math::quantile(boost::math::students_t(std::min(freedom, nearly_normal)), 0.975);
}

Vector Regression::step_within(double limit) const {
  if (step.size() == 0 || step.lpNorm<Eigen::Infinity>() <= limit) return step;
  // Levenberg's step, (A + λ)⁻¹·A·step, for the least λ that is enough.
  const auto [variances, axes] = linalg::spectrum(inverse_information);
  Vector damped = step;
  for (double damping = 0.1 / variances[0];
       damped.lpNorm<Eigen::Infinity>() > limit && std::isfinite(damping); damping *= 1.5) {
    damped = axes *
             ((axes.transpose() * step).array() / (1 + damping * variances.array().abs())).matrix();
  }
  return damped;
}

bool Regression::determines(const Vector& gradient) const {
  // The null space is known only so well.
  constexpr double greatest_overlap = 0.03;
  const Vector scaled = gradient.cwiseQuotient(field_effects);
  return null_space.cols() == 0 ||
         (null_space.transpose() * scaled).norm() <= greatest_overlap * scaled.norm();
}

Regression regress(std::vector<Series> all, Vector field_effects, double error) {
  return Engine(std::move(all), std::move(field_effects)).run(error);
}

}  // namespace jetpinn::statistics

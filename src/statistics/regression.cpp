#include "statistics/regression.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "forward/approximation.hpp"
#include "statistics/definite_factor.hpp"
#include "statistics/noise_pool.hpp"

namespace jetpinn::statistics {
namespace {

namespace column = forward::column;
using Noise = Series::Noise;

/// A change that moves the fields by 1 and the rows by less than this is not seen. With inexact
/// sensitivities it is more, but never more than the second.
constexpr double faintest_signal = 1e-4;
constexpr double faintest_signal_at_most = 5e-3;
constexpr int most_noise_rounds = 100;
/// A fall of the deviance that the best of many local optima does not get from noise alone.
constexpr double telling_gain = 25;

/// With weights W and sensitivities S, the step is −A⁻¹·SᵀW·r where A = SᵀWS. For noise of
/// covariance Σ the step's is A⁻¹·SᵀWΣWS·A⁻¹, which is A⁻¹ where W = Σ⁻¹.
class Engine {
 public:
  Engine(std::vector<Series> all, Vector field_effects) {
    result_.field_effects = std::move(field_effects);

    for (Series& series : all) {
      const auto [entry, is_new] = numbers_.try_emplace(
          {series.term, series.kind,
           series.pooled && series.kind == Noise::estimated ? -1 : series.output},
          pools_.size());
      if (is_new) pools_.emplace_back(size());
      pools_[entry->second].add(std::move(series));
    }
  }

  Regression run(double error, Room room, const NoiseLevels* fixed) {
    for (const auto& [key, number] : numbers_) {
      const bool is_fixed = fixed != nullptr && fixed->contains(key);
      pools_[number].begin(is_fixed ? std::optional(fixed->at(key)) : std::nullopt);
    }
    split_directions(error);
    if (room.below.size() == 0) room.below = room.above = Vector::Constant(size(), HUGE_VAL);
    fit(room);
    if (fixed != nullptr) {
      sum_squares();
      result_.deviance = result_.weights.dot(result_.squares);
      result_.covariance = result_.inverse_information;
      return std::move(result_);
    }
    for (int round = 0; round < most_noise_rounds; ++round) {
      bool changed = false;
      for (NoisePool& pool : pools_)
        changed |= pool.estimate(result_.step(), result_.inverse_information);
      if (!changed) break;
      fit(room);
    }
    sum_squares();
    judge_noise();
    set_covariance();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Index size() const { return result_.field_effects.size(); }

  [[nodiscard]] Vector weighted_gradient(Index of) const {
    Vector sum = Vector::Zero(size());
    for (const NoisePool& pool : pools_) pool.add_gradient(of, sum);
    return sum;
  }

  void split_directions(double error) {
    Matrix signal = Matrix::Zero(size(), size());
    for (const NoisePool& pool : pools_) pool.add_signal(signal);
    const Vector per_effect = result_.field_effects.cwiseInverse();
    signal = per_effect.asDiagonal() * signal * per_effect.asDiagonal();
    const double least =
        std::pow(std::clamp(10 * error, faintest_signal, faintest_signal_at_most), 2);
    result_.null_space.resize(size(), 0);
    if (size() == 0 ||
        DefiniteFactor(signal - least * Matrix::Identity(size(), size())).least_pivot() > 0)
      return;
    const auto [squares, directions] = linalg::spectrum(signal);
    const Index seen = (squares.array() > least).count();
    result_.null_space = directions.rightCols(size() - seen);
    visible_ = per_effect.asDiagonal() * directions.leftCols(seen);
  }

  [[nodiscard]] Matrix inverse_where_seen(const Matrix& information) const {
    constexpr double rounding = 1e-15;
    if (result_.null_space.cols() == size()) return Matrix::Zero(size(), size());
    if (result_.null_space.cols() == 0) {
      const DefiniteFactor factor(information);
      if (factor.least_pivot() > 10 * rounding)
        return factor.solve(Matrix::Identity(size(), size()));
    }
    const Matrix visible =
        visible_.value_or(Matrix(result_.field_effects.cwiseInverse().asDiagonal()));
    const auto [values, vectors] = linalg::spectrum(visible.transpose() * information * visible);
    const Matrix root =
        visible * vectors *
        values.cwiseMax(rounding * values[0]).cwiseSqrt().cwiseInverse().asDiagonal();
    return root * root.transpose();
  }

  void fit(const Room& room) {
    Matrix information = Matrix::Zero(size(), size());
    for (const NoisePool& pool : pools_) pool.add_information(information);
    result_.inverse_information = inverse_where_seen(information);
    result_.information = information;
    Vector gradient = result_.gradient = weighted_gradient(column::value);
    if (result_.null_space.cols() > 0) {
      // What no row sees is made as stiff as anything that one does, and so takes no step.
      const Vector& effects = result_.field_effects;
      const double stiffness = information.diagonal().cwiseQuotient(effects.cwiseAbs2()).maxCoeff();
      const Matrix unseen = effects.asDiagonal() * result_.null_space;
      information +=
          (result_.null_space.cols() < size() ? stiffness : 1) * unseen * unseen.transpose();
      gradient -= unseen * (result_.unseen_changes().transpose() * gradient);
    }
    result_.steps =
        BoundedStep(information, gradient, result_.inverse_information.diagonal(), room);
    result_.step_length = std::sqrt(std::abs(result_.step().dot(information * result_.step())));
    result_.step_effect = result_.step().cwiseProduct(result_.field_effects).norm();
  }

  void sum_squares() {
    result_.squares.resize(static_cast<Index>(pools_.size()));
    result_.weights.resizeLike(result_.squares);
    for (const auto& [key, number] : numbers_) {
      const auto row = static_cast<Index>(number);
      std::tie(result_.squares[row], result_.weights[row]) = pools_[number].weighted_squares();
      result_.levels[key] = pools_[number].level();
    }
  }

  void judge_noise() {
    ChiSquared stated;
    double gain = 0;
    for (NoisePool& pool : pools_) {
      pool.conclude(result_, stated);
      gain += pool.gain_on_mean();
    }
    result_.leaves_signal |= result_.readings > 0 && gain < telling_gain;
    if (stated.freedom > least_freedom && std::isfinite(stated.sum))
      result_.p_value = cdf(complement(boost::math::chi_squared(stated.freedom), stated.sum));
  }

  void set_covariance() {
    const Matrix& inverse = result_.inverse_information;
    double corrected = 0;
    double uncorrected = 0;
    // As a change from A⁻¹, which is exact where the weights are the best.
    Matrix from_noise = inverse;
    for (const NoisePool& pool : pools_) {
      pool.add_solver_errors(corrected, uncorrected);
      const std::optional<double> freedom = pool.freedom_of_level();
      if (pool.has_best_weights() && !freedom) continue;
      Matrix information = Matrix::Zero(size(), size());
      pool.add_information(information);
      const Matrix plain = pools_.size() == 1 ? inverse : Matrix(inverse * information * inverse);
      const Matrix own =
          pool.has_best_weights() ? plain : Matrix(inverse * pool.score_variance() * inverse);
      from_noise += own - plain;
      if (freedom) result_.shares.push_back({own, *freedom});
    }
    result_.error_length = std::sqrt(corrected + uncorrected);
    const Vector shift = inverse * weighted_gradient(column::correction);
    // An error of unknown shape moves the estimates by at most its length.
    result_.covariance = (1 + uncorrected) * from_noise + shift * shift.transpose() +
                         result_.step() * result_.step().transpose();
  }

  std::vector<NoisePool> pools_;
  std::map<NoiseLevels::key_type, std::size_t> numbers_;
  Regression result_;
  /// Columns that span what is seen, if that has had to be worked out.
  std::optional<Matrix> visible_;
};

}  // namespace

double Regression::quantile(const Vector& gradient) const {
  // Welch and Satterthwaite: a sum of variances v_i with ν_i degrees has (Σv)²/Σ(v²/ν).
  constexpr double nearly_normal = 1e9;
  const double variance = gradient.dot(covariance * gradient);
  double per_freedom = 1 / nearly_normal;
  for (const Share& share : shares) {
    const double part = gradient.dot(share.covariance * gradient) / variance;
    if (std::isfinite(part)) per_freedom += std::pow(std::min(part, 1.0), 2) / share.freedom;
  }
  // Neighbouring points of a band all but share their freedom.
  thread_local std::pair<double, double> last;
  if (!(std::abs(per_freedom - last.first) < 1e-6 * per_freedom))
    last = {per_freedom, boost::math::quantile(boost::math::students_t(1 / per_freedom), 0.975)};
  return last.second;
}

bool Regression::determines(const Vector& gradient) const {
  // The null space is known only so well.
  constexpr double greatest_overlap = 0.03;
  if (null_space.cols() == 0) return true;
  const Vector scaled = gradient.cwiseQuotient(field_effects);
  return (null_space.transpose() * scaled).norm() <= greatest_overlap * scaled.norm();
}

Regression regress(std::vector<Series> all, Vector field_effects, double error, Room room,
                   const NoiseLevels* fixed) {
  return Engine(std::move(all), std::move(field_effects)).run(error, std::move(room), fixed);
}

}  // namespace jetpinn::statistics

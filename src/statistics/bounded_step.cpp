#include "statistics/bounded_step.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small.hpp"

namespace jetpinn::statistics {

BoundedStep::BoundedStep(const Matrix& information, const Matrix& inverse, const Vector& gradient,
                         Room room)
    : units_(Vector::Ones(gradient.size())) {
  // In standard errors, were the others known.
  constexpr double close_to_bound = 0.1;
  constexpr double longest_unit = 1e12;
  for (Index k = 0; k < gradient.size(); ++k) {
    const double distance = std::min(room.below[k], room.above[k]);
    const double error = 1 / std::sqrt(information(k, k));
    is_linear_.push_back(distance < close_to_bound * error && inverse(k, k) > 0);
    if (is_linear_[k] && distance > 0)
      units_[k] = std::clamp(close_to_bound * error, 1.0, longest_unit);
    if (!is_linear_[k]) room.below[k] = room.above[k] = HUGE_VAL;
  }
  room_ = {room.below.cwiseQuotient(units_), room.above.cwiseQuotient(units_)};
  inverse_ = units_.cwiseInverse().asDiagonal() * inverse * units_.cwiseInverse().asDiagonal();
  free_step_ = -(inverse * gradient).cwiseQuotient(units_);
  step_ = confined(free_step_, inverse_, 1).cwiseProduct(units_);
}

/// By an active set: with some components held at their limits t, the step is
/// δ + C·μ, where C_aa·μ = t − δ_a.
Vector BoundedStep::confined(const Vector& free, const Matrix& inverse, double share) const {
  std::vector<Index> active;
  std::vector<double> limits;
  Vector step = free;
  for (Index turn = 0; turn < 3 * free.size(); ++turn) {
    Index worst = 0;
    const Vector excess = (step - share * room_.above).cwiseMax(-step - share * room_.below);
    if (!(excess.maxCoeff(&worst) > 0)) break;
    active.push_back(worst);
    limits.push_back(share * (step[worst] > 0 ? room_.above[worst] : -room_.below[worst]));
    for (bool released = true; released;) {
      const auto count = static_cast<Index>(active.size());
      const Vector scales = inverse(active, active).diagonal().cwiseSqrt().cwiseInverse();
      const Vector forces =
          scales.asDiagonal() *
          linalg::MinimumNorm(scales.asDiagonal() * inverse(active, active) * scales.asDiagonal(),
                              1e-14)
              .solve(scales.cwiseProduct(Eigen::Map<Vector>(limits.data(), count) - free(active)));
      step = free + inverse(Eigen::all, active) * forces;
      step(active) = Eigen::Map<Vector>(limits.data(), count);
      // A bound can only push.
      Index pulled = 0;
      while (pulled + 1 < count && !(forces[pulled] * limits[pulled] > 0)) ++pulled;
      released = pulled + 1 < count;
      if (!released) continue;
      active.erase(active.begin() + pulled);
      limits.erase(limits.begin() + pulled);
    }
  }
  return step.cwiseMin(share * room_.above).cwiseMax(-share * room_.below);
}

bool BoundedStep::is_at_bound(Index direction) const {
  const double step = step_[direction] / units_[direction];
  constexpr double reached = 0.999;
  return step != 0 &&
         (step >= reached * room_.above[direction] || -step >= reached * room_.below[direction]);
}

double BoundedStep::length_of(const Vector& step) const {
  return step.size() > 0 ? step.cwiseQuotient(units_).lpNorm<Eigen::Infinity>() : 0;
}

Vector BoundedStep::within(double radius) const {
  constexpr double damping_ratio = 1.5;
  constexpr double widest_damping = 1e20;
  // The share of the way to a bound that a step of this radius may go.
  const double share = -std::expm1(-std::min(2 * radius, 7.0));
  Vector step = confined(free_step_, inverse_, share);
  if (step.size() == 0 || step.lpNorm<Eigen::Infinity>() <= radius)
    return step.cwiseProduct(units_);
  const bool has_limits = std::find(is_linear_.begin(), is_linear_.end(), true) != is_linear_.end();
  const auto [variances, axes] = linalg::spectrum(inverse_);
  const Vector along = axes.transpose() * free_step_;
  const auto damped = [&](double damping) -> Vector {
    const Vector kept = (1 + damping * variances.array().abs()).inverse();
    Vector free = axes * along.cwiseProduct(kept);
    if (!has_limits) return free;
    return confined(free, axes * variances.cwiseAbs().cwiseProduct(kept).asDiagonal() * axes.transpose(), share);
  };
  // The least damping that keeps within the radius, by bisection of its logarithm.
  double too_little = 0.1 / std::abs(variances[0]);
  double enough = too_little * widest_damping;
  step = damped(enough);
  while (std::isfinite(enough) && enough > damping_ratio * too_little && too_little > 0) {
    const double damping = std::sqrt(too_little) * std::sqrt(enough);
    Vector trial = damped(damping);
    const bool fits = trial.lpNorm<Eigen::Infinity>() <= radius;
    (fits ? enough : too_little) = damping;
    if (fits) step = std::move(trial);
  }
  return step.cwiseProduct(units_) / std::max(step.lpNorm<Eigen::Infinity>() / radius, 1.0);
}

}  // namespace jetpinn::statistics

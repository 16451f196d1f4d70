#include "statistics/bounded_step.hpp"

#include <algorithm>
#include <cmath>

#include "statistics/definite_factor.hpp"

namespace jetpinn::statistics {

BoundedStep::BoundedStep(const Matrix& information, const Vector& gradient, const Vector& variances,
                         Room room)
    : units_(Vector::Ones(gradient.size())), sides_(gradient.size()) {
  // In standard errors, were the others known. Any closer than the second, a parameter's
  // sensitivities would in the end underflow.
  constexpr double close_to_bound = 0.1;
  constexpr double on_bound = 1e-8;
  constexpr double longest_unit = 1e12;
  for (Index k = 0; k < gradient.size(); ++k) {
    const double distance = std::min(room.below[k], room.above[k]);
    const double error = 1 / std::sqrt(information(k, k));
    is_close_.push_back(distance == 0 || (distance < close_to_bound * error && variances[k] > 0));
    if (!is_close_[k] || distance == 0) continue;
    units_[k] = std::clamp(close_to_bound * error, 1.0, longest_unit);
    if (distance < on_bound * error)
      (room.below[k] < room.above[k] ? room.below : room.above)[k] = 0;
  }
  room_ = {room.below.cwiseQuotient(units_), room.above.cwiseQuotient(units_)};
  information_ = units_.asDiagonal() * information * units_.asDiagonal();
  gradient_ = gradient.cwiseProduct(units_);
  for (Index k = 0; k < gradient.size(); ++k) {
    const double ahead = gradient[k] > 0 ? room.below[k] : room.above[k];
    if (is_close_[k] && ahead <= 2) sides_[k] = gradient[k] > 0 ? -1 : 1;
  }
  step_ = minimum(0, room_, sides_).cwiseProduct(units_);
}

/// Júdice and Pires's block pivoting: solve for the free components, and change the side of all
/// that are beyond a limit or pulled away from theirs. While that makes them no fewer, change only
/// the last, which cannot cycle.
Vector BoundedStep::minimum(double damping, const Room& room, Sides& sides) const {
  constexpr int patience = 3;
  const Index size = gradient_.size();
  Vector step(size);
  auto fewest = static_cast<std::size_t>(size) + 1;
  for (Index turn = 0, setbacks = 0; turn < 4 * size + patience && size > 0; ++turn) {
    std::vector<Index> free;
    for (Index k = 0; k < size; ++k) {
      if (room.below[k] + room.above[k] == 0) sides[k] = 1;
      step[k] = sides[k] < 0 ? -room.below[k] : sides[k] > 0 ? room.above[k] : 0;
      if (std::isinf(step[k])) step[k] = sides[k] = 0;
      if (sides[k] == 0) free.push_back(k);
    }
    const bool all_free = static_cast<Index>(free.size()) == size;
    if (!free.empty()) {
      const Vector load = all_free ? gradient_ : Vector((gradient_ + information_ * step)(free));
      Matrix own = information_(free, free);
      own.diagonal().array() += damping;
      step(free) = -DefiniteFactor(own).solve(load).col(0);
    }
    const Vector slopes = all_free ? step : gradient_ + information_ * step + damping * step;
    std::vector<Index> wrong;
    for (Index k = 0; k < size; ++k) {
      if (sides[k] == 0 ? step[k] < -room.below[k] || step[k] > room.above[k]
                        : sides[k] * slopes[k] > 0 && room.below[k] + room.above[k] > 0)
        wrong.push_back(k);
    }
    if (wrong.empty()) break;
    setbacks = wrong.size() < fewest ? 0 : setbacks + 1;
    fewest = std::min(fewest, wrong.size());
    if (setbacks > patience) wrong = {wrong.back()};
    for (const Index k : wrong) sides[k] = sides[k] != 0 ? 0 : step[k] > 0 ? 1 : -1;
  }
  return step.cwiseMin(room.above).cwiseMax(-room.below);
}

BoundedStep BoundedStep::stiffened(const Matrix& curvature) const {
  BoundedStep other = *this;
  other.information_ += units_.asDiagonal() * curvature * units_.asDiagonal();
  other.step_ = other.minimum(0, room_, other.sides_).cwiseProduct(units_);
  return other;
}

Room BoundedStep::room_along(Path path, double share) const {
  Room room{share * room_.below, share * room_.above};
  for (Index k = 0; k < gradient_.size(); ++k) {
    if (!is_linear(k, path)) room.below[k] = room.above[k] = HUGE_VAL;
  }
  return room;
}

double BoundedStep::length_of(const Vector& step) const {
  return step.size() > 0 ? step.cwiseQuotient(units_).lpNorm<Eigen::Infinity>() : 0;
}

double BoundedStep::fall_of(const Vector& step) const {
  const Vector scaled = step.cwiseQuotient(units_);
  return -scaled.dot(2 * gradient_ + information_ * scaled);
}

Vector BoundedStep::gradient_after(const Vector& step) const {
  return (gradient_ + information_ * step.cwiseQuotient(units_)).cwiseQuotient(units_);
}

Vector BoundedStep::through(Index direction, double component, Path path) const {
  constexpr double short_of_bound = 0.999;
  Room room = room_along(path, short_of_bound);
  room.above[direction] = component / units_[direction];
  room.below[direction] = -room.above[direction];
  Sides sides = sides_;
  return minimum(0, room, sides).cwiseProduct(units_);
}

Vector BoundedStep::within(double radius, Path path) const {
  constexpr double long_enough = 0.7;
  constexpr double widest_damping = 1e20;
  constexpr int most_trials = 12;
  if (step_.size() == 0) return step_;
  // The share of the way to a bound that a step of this radius may go.
  const Room room = room_along(path, -std::expm1(-std::min(2 * radius, 7.0)));
  Sides sides = sides_;
  Vector step = step_.cwiseQuotient(units_);
  if (std::any_of(sides.begin(), sides.end(), [](int side) { return side != 0; }) ||
      (step - room.above).cwiseMax(-step - room.below).maxCoeff() > 0)
    step = minimum(0, room, sides);
  double length = step.lpNorm<Eigen::Infinity>();
  if (!(length > radius)) return step.cwiseProduct(units_);

  // Along one eigenvector, 1/|δ| is linear in the damping. So the secant is tried, and between its
  // trials the bracket's geometric mean.
  double enough = gradient_.norm() / radius;
  double too_little = enough / widest_damping;
  double damping = step.dot(information_ * step) / step.squaredNorm() * (length / radius - 1);
  double last = 0;
  for (int trial = 0; trial < most_trials; ++trial) {
    if (!(damping > too_little && damping < enough) || trial % 3 == 2)
      damping = std::sqrt(too_little) * std::sqrt(enough);
    const double last_length = length;
    step = minimum(damping, room, sides);
    length = step.lpNorm<Eigen::Infinity>();
    if (length > long_enough * radius && long_enough * length < radius) break;
    (length < radius ? enough : too_little) = damping;
    const double slope = (1 / length - 1 / last_length) / (damping - last);
    last = damping;
    damping += (1 / radius - 1 / length) / slope;
  }
  return step.cwiseProduct(units_) / std::max(length / radius, 1.0);
}

}  // namespace jetpinn::statistics

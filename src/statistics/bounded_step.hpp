#pragma once

#include <cstdint>
#include <vector>

#include "linalg/dense.hpp"

namespace jetpinn::statistics {

/// How far each direction can go, to first order, before its unknown is at a bound. A direction
/// with no room at all is held.
struct Room {
  Vector below, above;
};

/// How a step moves an unknown that has a bound. A valley along which a product of unknowns is
/// fixed is straight in their logarithms, and one along which a sum is fixed in their values.
enum class Path : std::uint8_t {
  logarithmic,  ///< as a logarithm or a logit, unless it is close to the bound
  linear,       ///< as its value, so that it can both come to rest at the bound and leave again
};

/// Gauss-Newton steps δ within the unknowns' bounds. They minimise q(δ) = δᵀ·A·δ + 2·gᵀ·δ.
class BoundedStep {
 public:
  BoundedStep() = default;
  /// A must be definite but for rounding. `variances` are zero for directions that no row sees.
  BoundedStep(const Matrix& information, const Vector& gradient, const Vector& variances,
              Room room);

  /// With every bound in force.
  [[nodiscard]] const Vector& step() const { return step_; }
  /// Levenberg's step for about the least damping at which it is no longer than `radius`.
  [[nodiscard]] Vector within(double radius, Path path) const;
  /// The best step that has this component.
  [[nodiscard]] Vector through(Index direction, double component, Path path) const;

  /// The same with more curvature.
  [[nodiscard]] BoundedStep stiffened(const Matrix& curvature) const;

  /// The largest component, in units in which 1 is a long step.
  [[nodiscard]] double length_of(const Vector& step) const;
  /// −q(δ), and half the gradient of q there.
  [[nodiscard]] double fall_of(const Vector& step) const;
  [[nodiscard]] Vector gradient_after(const Vector& step) const;

  [[nodiscard]] bool is_linear(Index direction, Path path) const {
    return path == Path::linear || is_close_[direction];
  }
  /// The bound is what stops it.
  [[nodiscard]] bool is_at_bound(Index direction) const {
    return sides_[direction] != 0 && room_.below[direction] + room_.above[direction] > 0;
  }

 private:
  /// For each direction, −1 or 1 if it rests on its lower or upper limit, and else 0.
  using Sides = std::vector<int>;

  [[nodiscard]] Room room_along(Path path, double share) const;
  /// In the scaled directions. `sides` is a guess, and then the outcome.
  [[nodiscard]] Vector minimum(double damping, const Room& room, Sides& sides) const;

  std::vector<bool> is_close_;
  Vector units_;
  /// In those units.
  Matrix information_;
  Vector gradient_;
  Room room_;
  Sides sides_;
  Vector step_;
};

}  // namespace jetpinn::statistics

#pragma once

#include <vector>

#include "linalg/dense.hpp"

namespace jetpinn::statistics {

/// How far each direction can go, to first order, before its unknown is at a bound. A direction
/// with no room at all is held.
struct Room {
  Vector below, above;
};

/// The Gauss-Newton step within the unknowns' bounds. An unknown moves as a logarithm or a logit,
/// and so never reaches a bound. Close to one it is treated as linear instead, so that it can both
/// come to rest there and leave again.
class BoundedStep {
 public:
  BoundedStep() = default;
  /// The step minimises δᵀ·A·δ + 2·gᵀ·δ. `inverse` is that of A on the directions that are seen.
  BoundedStep(const Matrix& information, const Matrix& inverse, const Vector& gradient, Room room);

  [[nodiscard]] const Vector& step() const { return step_; }
  /// Levenberg's step for the least damping at which it is no longer than `radius`.
  [[nodiscard]] Vector within(double radius) const;
  /// The largest component, in units in which 1 is a long step.
  [[nodiscard]] double length_of(const Vector& step) const;

  [[nodiscard]] bool is_linear(Index direction) const { return is_linear_[direction]; }
  /// The bound is what stops it.
  [[nodiscard]] bool is_at_bound(Index direction) const;

 private:
  /// In the scaled directions, with this share of the room.
  [[nodiscard]] Vector confined(const Vector& free, const Matrix& inverse, double share) const;

  std::vector<bool> is_linear_;
  Vector units_;
  /// In those units.
  Room room_;
  Matrix inverse_;
  Vector free_step_;
  Vector step_;
};

}  // namespace jetpinn::statistics

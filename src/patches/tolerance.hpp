#pragma once

#include "patches/patch.hpp"

namespace jetpinn::patches {

/// The least and greatest value of each slot so far, and the size of the terms in each variable's
/// equation.
struct Extents {
  Vector lowest, highest, balance;
  /// For each variable, the size that it would have if what drives it had reached its own.
  Vector driven;

  explicit Extents(const Discretization& d);

  /// `values` has a column for each slot.
  void include(const Matrix& values);
  [[nodiscard]] Vector magnitudes() const;
};

/// A field that a front has not yet reached is astronomically small. It is measured against this
/// share of `Extents::driven`.
inline constexpr double least_share_of_driven = 1e-8;

/// What errors are measured against, given each slot's magnitude in a patch and its range. A level
/// far from zero does not hide a variation, and a slope that is all but zero counts as one that
/// would matter over the line.
Vector error_scales(const Discretization& d, Vector magnitudes, const Vector& ranges);

/// The error that each slot may have in a patch, so that none exceeds `goal` times its scale, but
/// never below what `noise`, a change of the weights by rounding, amounts to. An error of w is
/// taken to fall by `damping` with each integral.
Vector allowed_errors(const Discretization& d, const Patch& patch, const Vector& scales,
                      const Eigen::Ref<const Vector>& noise, double goal, double damping);

/// The largest of the top two Legendre coefficients of any variable's w, over its allowed error.
double tail_ratio(const Discretization& d, const Eigen::Ref<const Vector>& weights,
                  const Eigen::Ref<const Vector>& noise, const Vector& allowed);

/// The largest change of any variable's w, over its allowed error.
double change_ratio(const Discretization& d, const Eigen::Ref<const Vector>& change,
                    const Vector& allowed);

}  // namespace jetpinn::patches

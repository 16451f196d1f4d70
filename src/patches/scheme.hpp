#pragma once

#include <array>
#include <cstdint>

#include "jetpinn/derivative.hpp"
#include "linalg/dense.hpp"

namespace jetpinn::patches {

using RowVector = Eigen::RowVectorXd;

enum class Nodes : std::uint8_t {
  radau,  ///< with the upper end: it damps fast decay, as marching needs
  gauss,  ///< symmetric: it favours neither direction, as conditions at both ends need
};

/// Collocation at p nodes of [−1, 1]. A variable's free weights are the values w of its highest
/// derivative at the nodes. Its lower derivatives are integrals from −1 of the polynomial through
/// w.
struct Scheme {
  static constexpr int most_points = 20;

  /// Over the nodes or the units, with no allocation.
  using ShortRow =
      Eigen::Matrix<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, most_points + max_order>;

  Vector nodes;
  /// Of the rule for ∫ ds.
  Vector quadrature;
  /// For q = 0 to 4, from w to its q-fold integral: Legendre coefficients, and values at the nodes,
  /// at −1 and at 1.
  std::array<Matrix, max_order + 1> coefficients, at_nodes;
  std::array<RowVector, max_order + 1> at_start, at_end;
  /// The Legendre coefficients of (s + 1)^q/q!.
  std::array<Vector, max_order + 1> taylor;

  [[nodiscard]] int points() const { return static_cast<int>(nodes.size()); }
  /// From w to its q-fold integral at s. A negative q is a derivative.
  [[nodiscard]] ShortRow at(double s, int q) const;

  static const Scheme& of(Nodes kind, int points);
};

}  // namespace jetpinn::patches

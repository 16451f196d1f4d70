#pragma once

#include <array>
#include <utility>
#include <vector>

#include "jetpinn/vocabulary.hpp"

namespace jetpinn::expression {

/// A measured input as a piecewise polynomial. It is constant beyond its samples, and at a knot it
/// has the value of the piece that starts there.
class Curve {
 public:
  explicit Curve(const Vocabulary::Input& input);

  [[nodiscard]] double operator()(double x) const;
  /// Within the pieces: jumps are left out.
  [[nodiscard]] Curve derivative() const;
  /// The least and the greatest value at two places and the knots between them.
  [[nodiscard]] std::pair<double, double> extremes(double from, double to) const;
  /// The knots, but for those between two equal constants.
  [[nodiscard]] std::vector<double> breaks() const;

 private:
  /// Coefficients of the powers of the distance from the piece's knot.
  using Cubic = std::array<double, 4>;

  std::vector<double> knots_;
  std::vector<Cubic> pieces_;
  double before_;
  double after_;
};

}  // namespace jetpinn::expression

#pragma once

#include <vector>

#include "linalg/dense.hpp"

namespace jetpinn::estimate {

/// B-splines on spans with these ends, smooth enough for every derivative that an equation can
/// hold.
class SplineBasis {
 public:
  static constexpr int degree = 5;

  /// The functions that are not zero at one place.
  struct Values {
    Index first = 0;
    /// A row for each order of derivative.
    Eigen::Matrix<double, degree, degree + 1> derivatives;
    double span = 0;
  };

  explicit SplineBasis(std::vector<double> ends);

  [[nodiscard]] const std::vector<double>& ends() const { return ends_; }
  [[nodiscard]] Index size() const { return knots_.size() - degree - 1; }
  /// The place that a coefficient stands for.
  [[nodiscard]] double centre(Index function) const {
    return knots_.segment(function + 1, degree).mean();
  }
  [[nodiscard]] Values at(double place) const;

 private:
  std::vector<double> ends_;
  Eigen::Array<double, 1, Eigen::Dynamic> knots_;
};

}  // namespace jetpinn::estimate

#include "estimate/spline_basis.hpp"

#include <algorithm>

#include <unsupported/Eigen/Splines>

namespace jetpinn::estimate {

SplineBasis::SplineBasis(std::vector<double> ends)
    : ends_(std::move(ends)), knots_(static_cast<Index>(ends_.size()) + degree + degree) {
  knots_.head(degree).setConstant(ends_.front());
  std::copy(ends_.begin(), ends_.end(), knots_.begin() + degree);
  knots_.tail(degree).setConstant(ends_.back());
}

SplineBasis::Values SplineBasis::at(double place) const {
  using Spline = Eigen::Spline<double, 1>;
  const double inside = std::clamp(place, ends_.front(), ends_.back());
  const Index span = Spline::Span(inside, degree, knots_);
  return {span - degree,
          Spline::BasisFunctionDerivatives(inside, degree - 1, degree, knots_).matrix(),
          knots_[span + 1] - knots_[span]};
}

}  // namespace jetpinn::estimate

#include "statistics/spread.hpp"

#include <cmath>

namespace jetpinn::statistics {

Spread spread_of(const Fit& fit, const Formula& formula, const Points& points) {
  namespace column = forward::column;
  // A formula that an unseen change moves by less than this share of its size is still known.
  constexpr double negligible = 1e-2;
  const Regression& regression = fit.regression;
  const Matrix response = fit.fields().respond(formula, points);
  const Matrix gradients = response.rightCols(regression.field_effects.size());
  const Vector variances =
      (gradients * regression.covariance).cwiseProduct(gradients).rowwise().sum();
  Vector unseen = Vector::Zero(response.rows());
  if (regression.null_space.cols() > 0)
    unseen = (gradients * regression.unseen_changes()).rowwise().norm();

  std::vector<double> errors(response.rows());
  for (Index k = 0; k < formula.outputs(); ++k) {
    const auto rows = Eigen::seq(k, Eigen::last, formula.outputs());
    const double size = response.col(column::value)(rows).lpNorm<Eigen::Infinity>();
    const double uncorrected = fit.solution.uncorrected_error * size;
    for (Index row = k; row < response.rows(); row += formula.outputs()) {
      const bool known = regression.noise_known && (unseen[row] <= negligible * size ||
                                                    regression.determines(gradients.row(row)));
      errors[row] = known ? std::hypot(std::sqrt(std::abs(variances[row])),
                                       response(row, column::correction), uncorrected)
                          : HUGE_VAL;
    }
  }
  Spread result{errors, errors, {}};
  for (Index row = 0; row < response.rows(); ++row)
    result.band[row] *= regression.quantile(gradients.row(row));
  for (const double slope : fit.fields().unknowns().slopes()) {
    const Vector slopes = gradients.col(static_cast<Index>(result.sensitivities.size())) / slope;
    result.sensitivities.emplace_back(slopes.begin(), slopes.end());
  }
  return result;
}

}  // namespace jetpinn::statistics

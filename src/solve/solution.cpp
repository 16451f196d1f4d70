#include "jetpinn/solution.hpp"

#include <cmath>

#include "jetpinn/error.hpp"
#include "solve/solution_state.hpp"

namespace jetpinn {
namespace {

using solver::Index;
using solver::Matrix;
using solver::Vector;
namespace column = solver::column;

Matrix checked_response(const Problem& declarations, const std::vector<solver::Piece>& pieces,
                        const Formula& formula, const Points& points) {
  if (points.size() == 0) return Matrix(0, 1 + pieces.front().directions.cols());
  Problem request = declarations;
  request.condition("the formula to evaluate", at(points), formula);
  request.validate();
  return solver::respond(pieces, request.domain, formula, points);
}

const solver::Fit& fit_of(const Solution::State& state) {
  if (!state.fit) throw InputError("this solution has no error bars or sensitivities");
  return *state.fit;
}

}  // namespace

const Solution::State& Solution::state() const {
  if (!state_) throw InputError("this solution is empty");
  return *state_;
}

std::vector<double> Solution::evaluate(const Formula& formula, const Points& points) const {
  const Matrix values = checked_response(state().problem, state().pieces, formula, points);
  return {values.data(), values.data() + values.rows()};
}

std::vector<double> Solution::std_error(const Formula& formula, const Points& points) const {
  const solver::Fit& fit = fit_of(state());
  const Matrix response = checked_response(state().problem, fit.pieces, formula, points);
  const solver::Regression& regression = fit.regression;
  const Matrix gradients = response.rightCols(regression.reach.size());
  const Vector variances =
      (gradients * regression.covariance).cwiseProduct(gradients).rowwise().sum();
  const Vector unseen =
      (gradients * regression.reach.cwiseInverse().asDiagonal() * regression.blind)
          .rowwise()
          .norm();
  std::vector<double> errors(response.rows());
  for (Index k = 0; k < formula.outputs(); ++k) {
    const auto rows = Eigen::seq(k, Eigen::last, formula.outputs());
    const double size = response.col(column::value)(rows).lpNorm<Eigen::Infinity>();
    for (Index row = k; row < response.rows(); row += formula.outputs()) {
      const bool known = regression.noise_known &&
                         (unseen[row] <= 1e-2 * size || regression.determines(gradients.row(row)));
      errors[row] = known ? std::hypot(std::sqrt(variances[row]), response(row, column::correction))
                          : HUGE_VAL;
    }
  }
  return errors;
}

std::vector<double> Solution::band(const Formula& formula, const Points& points) const {
  std::vector<double> widths = std_error(formula, points);
  for (double& width : widths) width *= fit_of(state()).regression.quantile;
  return widths;
}

std::vector<double> Solution::sensitivity(const Formula& formula, Unknown unknown,
                                          const Points& points) const {
  const solver::Fit& fit = fit_of(state());
  const double slope = fit.pieces.front().model.unknown_slopes().at(unknown.index);
  const Vector slopes = checked_response(state().problem, fit.pieces, formula, points)
                            .col(column::first_sensitivity + unknown.index) /
                        slope;
  return {slopes.begin(), slopes.end()};
}

Solution solver::make_solution(const Problem& problem, std::vector<Piece> pieces,
                               std::optional<Fit> fit) {
  for (Piece& piece : pieces) piece.directions.resize(0, 0);
  return Solution(std::make_shared<const Solution::State>(
      Solution::State{{problem.domain, problem.fields, problem.unknowns, {}, {}},
                      std::move(pieces),
                      std::move(fit)}));
}

}  // namespace jetpinn

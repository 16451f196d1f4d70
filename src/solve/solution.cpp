#include "jetpinn/solution.hpp"

#include <cmath>

#include "jetpinn/error.hpp"
#include "parallel/context.hpp"
#include "problem/structure.hpp"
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
  declarations.validate("the formula to evaluate", formula, points);
  const parallel::Scope alone;
  return solver::respond(pieces, declarations.domain, formula, points);
}

}  // namespace

const Solution::State& Solution::state() const {
  if (!state_) throw InputError("this solution is empty");
  return *state_;
}

const Problem& Solution::declarations() const {
  return state().problem;
}

std::vector<double> Solution::evaluate(const Formula& formula, const Points& points) const {
  const Matrix values = checked_response(state().problem, state().pieces, formula, points);
  return {values.data(), values.data() + values.rows()};
}

Spread Solution::spread(const Formula& formula, const Points& points) const {
  const std::optional<solver::Fit>& checked = state().fit;
  if (!checked) throw InputError("this solution has no error bars or sensitivities");
  const solver::Fit& fit = *checked;
  const Matrix response = checked_response(state().problem, fit.pieces, formula, points);
  const solver::Regression& regression = fit.regression;
  const Matrix gradients = response.rightCols(regression.reach.size());
  const Vector variances =
      (gradients * regression.covariance).cwiseProduct(gradients).rowwise().sum();
  Vector unseen = Vector::Zero(response.rows());
  if (regression.blind.cols() > 0) {
    unseen = (gradients * regression.reach.cwiseInverse().asDiagonal() * regression.blind)
                 .rowwise()
                 .norm();
  }
  std::vector<double> errors(response.rows());
  for (Index k = 0; k < formula.outputs() && !errors.empty(); ++k) {
    const auto rows = Eigen::seq(k, Eigen::last, formula.outputs());
    const double size = response.col(column::value)(rows).lpNorm<Eigen::Infinity>();
    for (Index row = k; row < response.rows(); row += formula.outputs()) {
      const bool known = regression.noise_known &&
                         (unseen[row] <= 1e-2 * size || regression.determines(gradients.row(row)));
      errors[row] = known ? std::hypot(std::sqrt(variances[row]), response(row, column::correction))
                          : HUGE_VAL;
    }
  }
  Spread result{errors, errors, {}};
  for (double& width : result.band) width *= regression.quantile;
  for (const double slope : fit.pieces.front().model.unknown_slopes()) {
    const Vector slopes = gradients.col(static_cast<Index>(result.sensitivities.size())) / slope;
    result.sensitivities.emplace_back(slopes.begin(), slopes.end());
  }
  return result;
}

Solution solver::make_solution(const Problem& problem, std::vector<Piece> pieces,
                               std::optional<Fit> fit) {
  for (Piece& piece : pieces) piece.directions.resize(0, 0);
  return Solution(std::make_shared<const Solution::State>(
      Solution::State{problem::declarations(problem), std::move(pieces), std::move(fit)}));
}

}  // namespace jetpinn

#include "solve/linearize.hpp"

#include <algorithm>
#include <cmath>

#include "optimize/normal_equations.hpp"
#include "problem/inspection.hpp"
#include "problem/loss.hpp"
#include "problem/structure.hpp"

namespace jetpinn::solver {
namespace {

using optimize::NormalEquations;
using problem::Loss;
using problem::Model;

/// Where the fields cannot follow a change of the unknowns, the physics itself fixes that change.
/// Returns orthonormal columns that span the residuals which such changes leave.
Matrix unfollowed(const Matrix& pushes, const Matrix& leftovers) {
  constexpr double least_share = 0.1;
  const Vector norms = pushes.colwise().norm().cwiseMax(1e-300);
  const Matrix shares = leftovers * norms.cwiseInverse().asDiagonal();
  const auto [squares, mixes] = optimize::spectrum(shares.transpose() * shares);
  const Index count = (squares.array() > least_share * least_share).count();
  if (count == 0) return Matrix(leftovers.rows(), 0);
  return (shares * mixes.leftCols(count)).colwise().normalized();
}

}  // namespace

problem::LossTerm probe_term(const Problem& problem, const Model& model) {
  const bool line = problem.domain.is_line();
  const int count =
      line ? 16 : 256 / static_cast<int>(std::min<std::size_t>(model.fields.size(), 2));
  Points points = sample(problem.domain, {}, count, Layout::graded);
  std::vector<Formula> fields;
  std::vector<double> scales;
  for (int f = 0; f < static_cast<int>(model.fields.size()); ++f) {
    const Field field = problem::gauge_invariant(problem, f).value_or(Field{f});
    fields.emplace_back(field);
    scales.push_back(1 / (model.fields[f].size * problem::reach(problem.domain, field.derivative) *
                          std::sqrt(points.size())));
  }
  return {"the fields", Formula(fields), std::move(points), {}, scales};
}

Matrix probe_response(const problem::LossTerm& probe, const Domain& domain,
                      const std::vector<Piece>& pieces) {
  Matrix response = respond(pieces, domain, probe.formula, probe.points);
  for (Index row = 0; row < response.rows(); ++row) {
    response.row(row) *= probe.scales[row % probe.scales.size()];
  }
  return response;
}

Matrix probe_response(const Problem& problem, const std::vector<Piece>& pieces) {
  return probe_response(probe_term(problem, pieces.back().model), problem.domain, pieces);
}

bool factor_lightly(NormalEquations& equations, double damping) {
  for (; damping < 1e-6; damping *= 10) {
    if (equations.factor(damping * equations.trace())) return true;
  }
  return false;
}

Matrix probe_rows(const Problem& problem, const Model& model) {
  Loss probe(model, problem.domain, {probe_term(problem, model)});
  Matrix rows(probe.size(), probe.rows());
  probe.jacobian(model.parameters.data(), 0, probe.rows(), rows.data());
  return rows;
}

Matrix free_modes(const NormalEquations& equations, const Matrix& probe, const Domain& domain,
                  bool certain) {
  // A change is free if it is this many times larger than the residual that it causes. On a line,
  // networks come much closer to a true mode.
  const double free_gain = domain.is_line() ? 1e4 : 2e3;
  const Matrix changes = equations.solve(probe);
  const Matrix gains = optimize::transposed_product(probe, changes);
  if (!certain && gains.trace() < free_gain * free_gain) return Matrix(probe.rows(), 0);
  const auto [squares, shapes] = optimize::spectrum(gains);
  const Index count =
      std::max<Index>((squares.array() > free_gain * free_gain).count(), certain ? 1 : 0);
  return optimize::product(
      changes, shapes.leftCols(count) * squares.head(count).cwiseInverse().asDiagonal());
}

Linearization linearize(const Problem& physics, const problem::Sampling& sampling,
                        const Matrix& inherited, bool find_modes, Piece& piece) {
  // With less smoothing, the correction also sees the error that smoothing makes.
  Model model = piece.model;
  model.smoothing /= 10;
  const Index weights = model.weight_count();
  const auto unknowns = static_cast<Index>(model.unknowns.size());
  Loss loss(model, physics.domain,
            problem::scaled_terms(
                physics, model, {2 * sampling.points, Layout::graded, sampling.seed + 1, 0, true}));
  NormalEquations equations(loss, weights);
  equations.linearize(model.parameters.data(), NormalEquations::Form::columns);
  piece.directions.setZero(loss.size(), 1 + unknowns);
  piece.directions.bottomRightCorner(unknowns, unknowns).setIdentity();
  if (!factor_lightly(equations, 1e-16)) return {HUGE_VAL, HUGE_VAL, {}};

  // What pushes on the weights: the piece's own residual, then one push for each direction.
  Matrix pushes(loss.rows(), 2 + unknowns);
  loss.residuals(model.parameters.data(), pushes.data());
  pushes.rightCols(1 + unknowns) = equations.jacobian().times(piece.directions);
  pushes.col(1) = pushes.col(0);
  for (Index k = 0; k < inherited.rows(); ++k) {
    pushes.row(loss.rows() - inherited.rows() + k).tail(1 + unknowns) -=
        loss.terms().back().scales[k] * inherited.row(k).tail(1 + unknowns);
  }
  Matrix changes = equations.step(pushes);
  const Matrix leftovers = pushes + equations.jacobian().times(changes);
  piece.directions.topRows(weights) = changes.rightCols(1 + unknowns);

  const Matrix probe = probe_rows(physics, model).topRows(weights);
  if (find_modes) {
    const Matrix modes = free_modes(equations, probe, physics.domain);
    piece.directions.conservativeResizeLike(Matrix::Zero(loss.size(), 1 + unknowns + modes.cols()));
    piece.directions.topRightCorner(weights, modes.cols()) = modes;
    // A correction along a free mode corrects nothing.
    const Matrix shapes = probe.transpose() * modes;
    changes.leftCols(2) -= modes * (shapes.transpose() * (probe.transpose() * changes.leftCols(2)));
    piece.directions.col(0).head(weights) = changes.col(1);
  }

  // An initial-value problem has no surplus condition, however rough its residual.
  const Index candidates = problem::initial_state(physics) ? 0 : unknowns;
  const Matrix basis = unfollowed(pushes.rightCols(candidates), leftovers.rightCols(candidates));
  Linearization result;
  result.constraints.setZero(basis.cols(), 1 + piece.directions.cols());
  result.constraints.col(column::value) = basis.transpose() * leftovers.col(0);
  result.constraints.middleCols(column::first_sensitivity, unknowns) =
      basis.transpose() * leftovers.rightCols(unknowns);
  const double leftover = (leftovers.col(0) - basis * result.constraints.col(column::value)).norm();
  // A residual that no change of the weights removes is rough, and moves the fields much less.
  double share = 0;
  for (int f = 0; f < static_cast<int>(model.fields.size()); ++f) {
    share =
        std::max(share, model.is_logarithmic(f) ? 1 : model.map(f).scale / model.fields[f].size);
  }
  const auto error_of = [&](Index k) {
    const double error = std::hypot((probe.transpose() * changes.col(k)).norm(),
                                    (physics.domain.is_line() ? 0.02 : 0.1) * share * leftover);
    return std::isfinite(error) ? error : HUGE_VAL;
  };
  result.own_error = error_of(0);
  result.error = error_of(1);
  return result;
}

}  // namespace jetpinn::solver

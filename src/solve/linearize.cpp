#include "solve/linearize.hpp"

#include <algorithm>
#include <cmath>

#include "optimize/normal_equations.hpp"
#include "problem/inspection.hpp"
#include "problem/loss.hpp"

namespace jetpinn::solver {
namespace {

using optimize::NormalEquations;
using problem::Loss;
using problem::Model;

/// A change of the fields is free if it is this many times larger than the residual that it causes.
const double free_gain = 1e4;
/// A residual that no change of the weights removes is rough, and moves the fields much less.
constexpr double leftover_effect = 0.02;

bool factor_lightly(NormalEquations& equations) {
  for (double damping = 1e-16; damping < 1e-6; damping *= 10) {
    if (equations.factor(damping * equations.trace())) return true;
  }
  return false;
}

/// The probe's rows, with respect to all parameters, as columns.
Matrix probe_rows(const Problem& physics, const Model& model) {
  Loss probe(model, physics.domain, {probe_term(physics, model)});
  Matrix rows(probe.size(), probe.rows());
  probe.jacobian(model.parameters.data(), 0, probe.rows(), rows.data());
  return rows;
}

/// Changes of the weights that move the probe by 1 and the physics by next to nothing.
Matrix free_modes(const NormalEquations& equations, const Matrix& probe) {
  const Matrix changes = equations.solve(probe);
  const Matrix gains = optimize::transposed_product(probe, changes);
  if (gains.trace() < free_gain * free_gain) return Matrix(probe.rows(), 0);
  const auto [squares, shapes] = optimize::spectrum(gains);
  const Index count = (squares.array() > free_gain * free_gain).count();
  return optimize::product(
      changes, shapes.leftCols(count) * squares.head(count).cwiseInverse().asDiagonal());
}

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
  const bool line = problem.domain.dimension() == 1;
  problem::LossTerm probe{"the fields", problem::all_fields(model),
                          sample(problem.domain, {}, line ? 16 : 200, Layout::graded)};
  for (const problem::FieldSlot& field : model.fields) {
    probe.scales.push_back(1 / (field.size * std::sqrt(probe.points.size())));
  }
  return probe;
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

Linearization linearize(const Problem& physics, const problem::Sampling& sampling,
                        const Matrix& inherited, bool find_modes, Piece& piece) {
  // With less smoothing, the correction also sees the error that smoothing makes.
  Model model = piece.model;
  model.smoothing /= 10;
  const Index weights = model.weight_count();
  const auto unknowns = static_cast<Index>(model.unknowns.size());
  Loss loss(model, physics.domain,
            problem::scaled_terms(physics, model,
                                  {2 * sampling.points, Layout::graded, sampling.seed + 1}, 1));
  NormalEquations equations(loss, weights);
  equations.linearize(model.parameters.data(), NormalEquations::Form::columns);
  piece.directions.setZero(loss.size(), 1 + unknowns);
  piece.directions.bottomRightCorner(unknowns, unknowns).setIdentity();
  if (!factor_lightly(equations)) return {HUGE_VAL, HUGE_VAL, {}};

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
    const Matrix modes = free_modes(equations, probe);
    piece.directions.conservativeResizeLike(Matrix::Zero(loss.size(), 1 + unknowns + modes.cols()));
    piece.directions.topRightCorner(weights, modes.cols()) = modes;
    // A correction along a free mode corrects nothing.
    const Matrix shapes = probe.transpose() * modes;
    changes.leftCols(2) -= modes * (shapes.transpose() * (probe.transpose() * changes.leftCols(2)));
    piece.directions.col(0).head(weights) = changes.col(1);
  }

  const Matrix basis = unfollowed(pushes.rightCols(unknowns), leftovers.rightCols(unknowns));
  Linearization result;
  result.constraints.setZero(basis.cols(), 1 + piece.directions.cols());
  result.constraints.col(column::value) = basis.transpose() * leftovers.col(0);
  result.constraints.middleCols(column::first_sensitivity, unknowns) =
      basis.transpose() * leftovers.rightCols(unknowns);
  const double leftover = (leftovers.col(0) - basis * result.constraints.col(column::value)).norm();
  double share = 0;
  for (int f = 0; f < static_cast<int>(model.fields.size()); ++f) {
    share =
        std::max(share, model.is_logarithmic(f) ? 1 : model.map(f).scale / model.fields[f].size);
  }
  const auto error_of = [&](Index k) {
    const double error =
        std::hypot((probe.transpose() * changes.col(k)).norm(), leftover_effect * share * leftover);
    return std::isfinite(error) ? error : HUGE_VAL;
  };
  result.own_error = error_of(0);
  result.error = error_of(1);
  return result;
}

}  // namespace jetpinn::solver

#include "training/linearize.hpp"

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "training/network_fields.hpp"

namespace jetpinn::training {
namespace {

namespace column = forward::column;
using optimize::NormalEquations;

/// Where the fields cannot follow a change of the unknowns, the physics itself fixes that change.
/// Returns orthonormal columns that span the residuals which such changes leave.
Matrix unfollowed(const Matrix& right_hand_sides, const Matrix& leftovers) {
  constexpr double least_share = 0.1;
  const Vector norms = right_hand_sides.colwise().norm().cwiseMax(1e-300);
  const Matrix shares = leftovers * norms.cwiseInverse().asDiagonal();
  const auto [squares, mixes] = linalg::spectrum(shares.transpose() * shares);
  const Index count = (squares.array() > least_share * least_share).count();
  if (count == 0) return Matrix(leftovers.rows(), 0);
  return (shares * mixes.leftCols(count)).colwise().normalized();
}

/// The largest of the fields' scales in the networks, over their sizes.
double scale_per_size(const loss::Model& model) {
  double largest = 0;
  for (int f = 0; f < static_cast<int>(model.fields.size()); ++f) {
    largest =
        std::max(largest, model.is_logarithmic(f) ? 1 : model.map(f).scale / model.fields[f].size);
  }
  return largest;
}

}  // namespace

bool factor_lightly(NormalEquations& equations, double damping) {
  constexpr double most_damping = 1e-6;
  for (; damping < most_damping; damping *= 10) {
    if (equations.factor(damping * equations.trace())) return true;
  }
  return false;
}

Matrix probe_rows(const Problem& problem, const loss::Model& model) {
  loss::Loss probe(model, problem.domain, {probe_term(problem, model)});
  Matrix rows(probe.size(), probe.rows());
  probe.jacobian(model.parameters.data(), 0, probe.rows(), rows.data());
  return rows;
}

Matrix free_modes(const NormalEquations& equations, const Matrix& probe, const Domain& domain,
                  bool certain) {
  // A change is free if it is this many times larger than the residual that it causes. On a line,
  // networks come much closer to a true mode.
  const double free_gain = domain.is_line() ? 1e4 : 2e3;
  // With P the probe's rows, the gains² |P·δw|²/|J·δw|² are the eigenvalues of P·(JᵀJ)⁻¹·Pᵀ.
  const Matrix changes = equations.solve(probe);
  const Matrix gains = linalg::transposed_product(probe, changes);
  if (!certain && gains.trace() < free_gain * free_gain) return Matrix(probe.rows(), 0);
  const auto [squares, shapes] = linalg::spectrum(gains);
  const Index count =
      std::max<Index>((squares.array() > free_gain * free_gain).count(), certain ? 1 : 0);
  return linalg::product(changes,
                         shapes.leftCols(count) * squares.head(count).cwiseInverse().asDiagonal());
}

Linearization linearize(const Problem& physics, loss::Model model, const Sampling& sampling,
                        bool find_modes, bool find_constraints) {
  // A residual that no change of the weights removes is rough, and so moves the fields by only
  // about this share of itself. That steers training; the verdict counts all of it.
  const double rough_share = physics.domain.is_line() ? 0.02 : 0.1;
  // With less smoothing, the correction also sees the error that smoothing makes.
  model.smoothing /= 10;
  const Index weights = model.weight_count();
  const auto unknowns = static_cast<Index>(model.unknowns.size());
  loss::Loss loss(model, physics.domain,
                  scaled_terms(physics, model,
                               {2 * sampling.points, Layout::graded, sampling.seed + 1, 0, true}));
  NormalEquations equations(loss, weights);
  equations.linearize(model.parameters.data(), NormalEquations::Form::columns);
  Linearization result{Matrix::Zero(loss.size(), 1 + unknowns), HUGE_VAL, HUGE_VAL};
  Matrix& changes = result.changes;
  changes.bottomRightCorner(unknowns, unknowns).setIdentity();
  if (!factor_lightly(equations, 1e-16)) return result;

  // The weights w minimise |r(w, θ)|². With J = ∂r/∂w, their correction is −(JᵀJ)⁻¹·Jᵀ·r, and
  // dw/dθ = −(JᵀJ)⁻¹·Jᵀ·∂r/∂θ.
  Matrix right_hand_sides = equations.jacobian().times(changes);
  loss.residuals(model.parameters.data(), right_hand_sides.data());
  changes.topRows(weights) = equations.step(right_hand_sides);
  const Matrix leftovers = right_hand_sides + equations.jacobian().times(changes.topRows(weights));

  const Matrix probe = probe_rows(physics, model).topRows(weights);
  if (find_modes) {
    const Matrix modes = free_modes(equations, probe, physics.domain);
    changes.conservativeResizeLike(Matrix::Zero(loss.size(), 1 + unknowns + modes.cols()));
    changes.topRightCorner(weights, modes.cols()) = modes;
    // A correction along a free mode corrects nothing.
    const Matrix shapes = probe.transpose() * modes;
    changes.col(0).head(weights) -=
        modes * (shapes.transpose() * (probe.transpose() * changes.col(0).head(weights)));
  }

  const Index candidates = find_constraints ? unknowns : 0;
  const Matrix basis =
      unfollowed(right_hand_sides.rightCols(candidates), leftovers.rightCols(candidates));
  result.constraints.setZero(basis.cols(), 1 + changes.cols());
  result.constraints.col(column::value) = basis.transpose() * leftovers.col(0);
  result.constraints.middleCols(column::first_sensitivity, unknowns) =
      basis.transpose() * leftovers.rightCols(unknowns);
  const double irreducible =
      scale_per_size(model) *
      (leftovers.col(0) - basis * result.constraints.col(column::value)).norm();
  const double error = std::hypot((probe.transpose() * changes.col(0).head(weights)).norm(),
                                  rough_share * irreducible);
  if (std::isfinite(error)) {
    result.error = error;
    result.irreducible_residual = irreducible;
  }
  return result;
}

}  // namespace jetpinn::training

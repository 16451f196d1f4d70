#include "space/mesh_solver.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "parallel/items.hpp"

namespace jetpinn::space {

MeshSolver::MeshSolver(Mesh own_mesh, Budget& budget)
    : mesh(std::move(own_mesh)),
      weights(Matrix::Zero(mesh.d.weights_per_cell(), mesh.size())),
      budget_(budget) {}

bool MeshSolver::is_affordable(double other_bytes) const {
  return budget_.affords(high_.factor_flops() + low_.factor_flops(),
                         other_bytes + rows.bytes() + high_.bytes() + low_.bytes());
}

void MeshSolver::linearize(const Matrix& at) {
  // Formulas run far below the speed of a factorisation.
  constexpr double flops_per_row = 3000;
  rows.linearize(at, norm.sizes, smoothing);
  budget_.spend(rows.product_flops() + flops_per_row * static_cast<double>(rows.residual.size()));
}

Expectation MeshSolver::start_from_conditions() {
  const Index units = mesh.d.units.count();
  weights.setZero();
  linearize(weights);
  Expectation expected(rows);
  norm.sizes = expected.sizes;
  for (Index f = 0; f < norm.sizes.size(); ++f) {
    const bool is_positive = mesh.d.system.fields[f].options.positive;
    weights.row(f * units).setConstant(
        is_positive && !(expected.levels[f] > 0) ? expected.sizes[f] : expected.levels[f]);
  }
  if (mesh.d.system.is_linear) return expected;
  linearize(weights);
  // At zero, a quotient may be no number, and a product may hold a field to nothing.
  const bool is_defined = rows.undefined().empty();
  Vector couplings = Vector::Zero(norm.sizes.size());
  for (const Rows::Balance& balance : rows.balances()) {
    if (balance.is_equation) couplings += balance.couplings;
  }
  for (Index f = 0; f < norm.sizes.size(); ++f) {
    if (weights(f * units, 0) == 0 && (!is_defined || couplings[f] == 0))
      weights.row(f * units).setConstant(expected.sizes[f]);
  }
  return expected;
}

void MeshSolver::start_from(const CellFields& fields) {
  constexpr double flops_per_unit = 20;
  const double flops =
      flops_per_unit * static_cast<double>(rows.residual.size() * mesh.d.units.count());
  parallel::for_each_item("jetpinn::project", mesh.cells.size(), flops, [&](std::size_t cell) {
    const int patch = mesh.cells[cell].patch;
    weights.col(static_cast<Index>(cell)) =
        projection(mesh.d, *mesh.patches[patch], cell - mesh.first_cells[patch], fields);
  });
  budget_.spend(flops);
}

void MeshSolver::discard_factors() {
  high_.discard_factor();
  low_.discard_factor();
}

double MeshSolver::residual() const {
  return std::sqrt(losses().dot(norm.volumes()));
}

bool MeshSolver::settle(double goal, int most_steps) {
  constexpr double negligible = 0.02;
  constexpr double shortest_step = 1e-3;
  constexpr double small_gain = 0.1;
  // Beyond this relative change, the old factor is no help.
  constexpr double large_step = 0.1;
  linearize(weights);
  if (!std::isfinite(rows.residual.squaredNorm())) return false;
  if (mesh.d.system.is_linear) {
    weights += high_.minimize(rows.residual, {negligible * goal, 0});
    // The rows' change with an unknown depends on the fields.
    if (!mesh.d.geometry.unknowns.empty()) linearize(weights);
    return true;
  }
  double last_size = 0;
  for (int count = 0; count < most_steps && !budget_.is_over(); ++count) {
    Vector predicted = rows.residual;
    const Matrix step = high_.minimize(predicted, {negligible * goal, negligible});
    const double size = norm(step);
    const double allowed =
        negligible *
        std::max(goal, std::sqrt(rows.by_cell(predicted, predicted).dot(norm.volumes())));
    // The scales move with the fields, so both ends of a step are judged on the old ones.
    const Vector scales = rows.scales.cwiseAbs2();
    const double before = scales.dot(rows.squares);
    double length = 1;
    while (length > shortest_step) {
      linearize(weights + length * step);
      const double after = scales.dot(rows.squares);
      if (after < before || (size < allowed && std::isfinite(after))) break;
      // So near the least squares, the rows' own curvature makes a whole step overshoot.
      if (std::max(before - predicted.squaredNorm(), after - before) < small_gain * before) {
        linearize(weights);
        return true;
      }
      length /= 3;
    }
    if (length <= shortest_step) {
      linearize(weights);
      return false;
    }
    weights += length * step;
    if (length * size > large_step) high_.discard_factor();
    const double rate = last_size > 0 ? std::clamp(size / last_size, negligible, 1.0) : 1;
    if (length == 1 && size * rate < allowed) return true;
    last_size = length == 1 ? size : 0;
  }
  return false;
}

Matrix MeshSolver::error() {
  constexpr double precision = 0.02;
  const Units& units = mesh.d.units;
  Matrix top = weights;
  for (Index f = 0; f < norm.sizes.size(); ++f) {
    for (const Index unit : units.low) top.row(f * units.count() + unit).setZero();
  }
  Vector misses =
      rows.residual - rows.times(top) - rows.change_with_start(forward::column::correction);
  top -= low_.minimize(misses, {0, precision});
  low_losses = rows.by_cell(misses, misses);
  return top;
}

/// With JᵀJ·z = M·e, the square eᵀ·M·e is (J·z)·(J·e), which is a sum over rows.
Vector MeshSolver::error_shares(const Matrix& error) {
  return rows.by_cell(rows.times(high_.precondition(norm.mass_times(error))), rows.times(error))
      .cwiseAbs();
}

Matrix MeshSolver::sensitivity(int unknown, double slope, double precision) {
  Vector misses = slope * rows.change_with_unknown(unknown) +
                  rows.change_with_start(forward::column::first_sensitivity + unknown);
  return high_.minimize(misses, {0, precision});
}

/// Inverse iteration, from fixed random weights.
MeshSolver::Mode MeshSolver::least_mode() {
  constexpr int iterations = 3;
  Mode mode{weights};
  std::minstd_rand random(static_cast<unsigned>(weights.size()));
  for (Index i = 0; i < weights.size(); ++i) {
    mode.weights(i) = norm.sizes[i % weights.rows() / mesh.d.units.count()] *
                      (static_cast<double>(random()) / std::minstd_rand::max() - 0.5);
  }
  const auto iterate = [&](LeastSquares& solver, Matrix& v, int count) {
    for (int i = 0; i < count; ++i) {
      v = solver.precondition(norm.mass_times(v));
      v /= norm(v);
    }
    // The factor's rounding leaves a little of other modes, and J shows them.
    Vector response = rows.times(v);
    const Matrix others = solver.precondition(rows.transposed_times(response));
    const Matrix purer = v - others;
    const double purer_norm = norm(purer);
    return purer_norm > 0.5 ? rows.times(purer).norm() / purer_norm : response.norm();
  };
  mode.resistance = iterate(high_, mode.weights, iterations);
  Matrix low = mode.weights;
  mode.low_resistance = iterate(low_, low, 1);
  return mode;
}

}  // namespace jetpinn::space

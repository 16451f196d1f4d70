#pragma once

#include "space/least_squares.hpp"
#include "space/sizes.hpp"

namespace jetpinn::space {

/// The least squares on one mesh, for the whole domain or for one slab after another.
class MeshSolver {
 public:
  MeshSolver(Mesh own_mesh, Budget& budget);
  MeshSolver(const MeshSolver&) = delete;
  MeshSolver& operator=(const MeshSolver&) = delete;

  const Mesh mesh;
  Rows rows{mesh};
  Norm norm{mesh};
  Matrix weights;
  /// The value of a `Smoothing`, relative to its field's size.
  double smoothing = 0;

  /// Whether the budget has room for a solve, beside so many bytes of earlier results.
  [[nodiscard]] bool is_affordable(double other_bytes) const;
  /// Sets the weights to constants that suit the conditions, and the norm's sizes.
  Expectation start_from_conditions();
  /// Sets the weights to those of other fields.
  void start_from(const CellFields& fields);
  void discard_factors();

  /// Damped Gauss-Newton, until what is left to do is small beside the goal or the residual. False
  /// if it has stopped short of that.
  bool settle(double goal, int most_steps);
  /// Each cell's sum of squares.
  [[nodiscard]] Vector losses() const { return rows.by_cell(rows.residual, rows.residual); }
  /// The root of their mean over the domain.
  [[nodiscard]] double residual() const;

  /// The solution less that without the top two degrees. In a march, the latter starts from the
  /// earlier slab's, so that errors are carried along.
  Matrix error();
  /// After `error`, each cell's sum of squares without the top two degrees.
  Vector low_losses;
  /// Each cell's share of that error's square, by the residual that causes it.
  Vector error_shares(const Matrix& error);
  /// dw/dθ = −(JᵀJ)⁻¹·Jᵀ·∂r/∂θ, for an unknown's parameter.
  Matrix sensitivity(int unknown, double slope, double precision);

  /// The change of the fields that the rows resist least.
  struct Mode {
    Matrix weights;
    /// |J·v| for a change v of norm 1, and the same without the top two degrees.
    double resistance = 0;
    double low_resistance = 0;
  };
  Mode least_mode();

 private:
  void linearize(const Matrix& at);

  Budget& budget_;
  LeastSquares high_{rows, norm, mesh.d.units.degree, budget_};
  LeastSquares low_{rows, norm, mesh.d.units.degree - 2, budget_};
};

}  // namespace jetpinn::space

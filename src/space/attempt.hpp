#pragma once

#include <memory>
#include <string>

#include "space/mesh_solver.hpp"

namespace jetpinn::space {

/// One adaptive solve at fixed unknowns and a fixed degree.
struct Attempt {
  Discretization& d;
  Budget& budget;
  double goal = 0;
  /// Each unknown's derivative with respect to its parameter.
  std::vector<double> slopes;
  /// If set: fields to begin from, and whether they are so near that their patches will do too.
  const CellFields* guess = nullptr;
  bool is_near = false;

  /// The value of a `Smoothing`, relative to its field's size.
  [[nodiscard]] double smoothing() const { return goal / 10; }
  /// `Estimates::unsettled`.
  [[nodiscard]] double unsettled() const { return goal / 3; }
  /// That of the guess, or else the coarsest.
  [[nodiscard]] Partition first_partition(const Mesher& mesher) const;
  /// No more fit in memory.
  [[nodiscard]] std::size_t most_patches() const;
  /// The columns of a response, from a settled solver and its error.
  [[nodiscard]] std::vector<Matrix> columns(MeshSolver& solver, Matrix error) const;
};

/// Signs of a solution's relative error. Each is blind where another sees.
struct Estimates {
  /// The distance to the solution without the top two degrees.
  double embedded = HUGE_VAL;
  /// What further meshes would change, if each gained as much as the last.
  double extrapolated = 0;
  double residual = 0;
  /// As in `Rows::imbalances`.
  double imbalance = 0;
  /// The share of the residual that the top two degrees leave, where the embedded error has its
  /// cause.
  double rate = 1;
  /// Up to this, the embedded error may be what the iterations have left, which no degree removes.
  double unsettled = 0;

  /// What the embedded error is multiplied by.
  [[nodiscard]] double margin() const;
  [[nodiscard]] double error() const;
  /// The equations are missed in the mean, by far more than the patches fail to resolve.
  [[nodiscard]] bool is_unbalanced() const;
};

struct Outcome {
  /// Null if there are none.
  std::shared_ptr<CellFields> fields{};
  Estimates estimates{};
  /// A sentence, if the fields are of no use.
  std::string failure{};
  bool lacks_condition = false;
  /// The budget has kept it from its goal.
  bool was_hurried = false;
};

/// The fewest cells that hold this share of the sum.
std::vector<Index> cells_holding(const Vector& parts, double share);

/// A sentence on a mode that the rows do not resist, or nothing if they do.
std::string describe_freedom(const MeshSolver::Mode& mode);

}  // namespace jetpinn::space

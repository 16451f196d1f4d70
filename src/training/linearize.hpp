#pragma once

#include "optimize/normal_equations.hpp"
#include "training/discretize.hpp"

namespace jetpinn::training {

/// The probe's Jacobian rows, as columns.
Matrix probe_rows(const Problem& problem, const loss::Model& model);

/// Factors with the least damping, from this share of the trace up, that rounding allows.
bool factor_lightly(optimize::NormalEquations& equations, double damping);

/// Changes of the weights that move the probe by 1 and the equations' rows by next to nothing.
/// `certain` says that there is one, so that the freest change counts in any case.
Matrix free_modes(const optimize::NormalEquations& equations, const Matrix& probe,
                  const Domain& domain, bool certain = false);

struct Linearization {
  /// As `NetworkFields` takes them.
  Matrix changes;
  /// The fields' estimated relative error, by which training is steered.
  double error = 0;
  /// The scaled residual that no change of the weights removes. Rows are scaled so that it is what
  /// a smooth relative error of this size would leave.
  double irreducible_residual = 0;
  /// As `forward::Result` has them.
  Matrix constraints{};
};

/// From the physics on fresh points.
Linearization linearize(const Problem& physics, loss::Model model, const Sampling& sampling,
                        bool find_modes, bool find_constraints);

}  // namespace jetpinn::training

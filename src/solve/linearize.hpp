#pragma once

#include <vector>

#include "optimize/normal_equations.hpp"
#include "problem/discretize.hpp"
#include "solve/piece.hpp"

namespace jetpinn::solver {

/// The fields on points spread over the domain: where errors and free modes are looked for. It is
/// scaled so that the norm of its rows is a change relative to the fields' sizes.
problem::LossTerm probe_term(const Problem& problem, const problem::Model& model);
/// The pieces' response on a probe, with its scales.
Matrix probe_response(const problem::LossTerm& probe, const Domain& domain,
                      const std::vector<Piece>& pieces);
/// The same, on the probe of the last piece.
Matrix probe_response(const Problem& problem, const std::vector<Piece>& pieces);

/// The probe's Jacobian rows, as columns.
Matrix probe_rows(const Problem& problem, const problem::Model& model);

/// Factors with the least damping, from this share of the trace up, that rounding allows.
bool factor_lightly(optimize::NormalEquations& equations, double damping);

/// Changes of the weights that move the probe by 1 and the equations' rows by next to nothing.
/// `certain` says that there is one, so that the freest change counts in any case.
Matrix free_modes(const optimize::NormalEquations& equations, const Matrix& probe,
                  const Domain& domain, bool certain = false);

struct Linearization {
  /// The fields' estimated relative error, without and with what earlier windows handed over.
  double own_error = 0;
  double error = 0;
  /// Surplus conditions, which fix unknowns as exact readings would: rows of a response.
  Matrix constraints;
};

/// Sets the piece's directions from the physics on fresh points. `inherited` is the response of the
/// physics' last rows' targets, which in a later window come from the one before.
Linearization linearize(const Problem& physics, const problem::Sampling& sampling,
                        const Matrix& inherited, bool find_modes, Piece& piece);

}  // namespace jetpinn::solver

#pragma once

#include <vector>

#include "solve/piece.hpp"
#include "solve/regression.hpp"
#include "solve/session.hpp"

namespace jetpinn::solver {

/// A local optimum of the readings' misfit, among the solutions of the physics.
struct Fit {
  std::vector<Piece> pieces;
  Regression regression;
  /// The fields' estimated relative error.
  double error = 0;
  bool converged = false;

  [[nodiscard]] std::vector<double> unknowns() const {
    return pieces.front().model.unknown_values();
  }
  /// How many standard errors these values of the unknowns lie from the fit, at the most.
  [[nodiscard]] double distance_to(const std::vector<double>& values) const;
};

/// Tries several starts, and larger networks while the checks fail. The first fit is the answer,
/// and any others are different optima that fit about as well. `stages` ends with Gauss-Newton.
std::vector<Fit> search(Session& session, const Problem& problem, const std::vector<Stage>& stages);

}  // namespace jetpinn::solver

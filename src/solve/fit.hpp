#pragma once

#include <string>
#include <vector>

#include "solve/piece.hpp"
#include "solve/regression.hpp"

namespace jetpinn::solver {

/// A local optimum of the readings' misfit, among the solutions of the physics.
struct Fit {
  std::vector<Piece> pieces;
  Regression regression;
  /// The fields' estimated relative error.
  double error = 0;
  /// Why the fit has not converged; empty if it has.
  std::string failure{};
  /// The fields that conditions and readings leave partly free.
  std::vector<std::string> loose_fields{};

  [[nodiscard]] bool converged() const { return failure.empty(); }
  [[nodiscard]] std::vector<double> unknowns() const {
    return pieces.front().model.unknown_values();
  }
  /// For each unknown that the readings fix, the distance of its value from the fit's in standard
  /// errors; 0 for the others.
  [[nodiscard]] Vector distances_to(const std::vector<double>& values) const;
  /// Notes the fields that these changes move, given as the probe's response to each.
  void find_loose_fields(const Problem& problem, const Matrix& moves);
};

std::string too_inaccurate(double error, double tolerance);

}  // namespace jetpinn::solver

#pragma once

#include <string>
#include <vector>

#include "forward/solver.hpp"
#include "statistics/regression.hpp"

namespace jetpinn::statistics {

/// Fields that solve the physics, with the readings linearised about them.
struct Fit {
  forward::Result solution;
  Regression regression;
  /// Why the fit has not converged; empty if it has.
  std::string failure{};
  /// The fields that conditions and readings leave partly free.
  std::vector<std::string> loose_fields{};

  [[nodiscard]] bool converged() const { return failure.empty(); }
  [[nodiscard]] const forward::Approximation& fields() const { return *solution.fields; }
  [[nodiscard]] std::vector<double> unknowns() const { return fields().unknowns().values(); }

  /// For each unknown that the readings fix, how far these values are from the fit's: in its
  /// parameter, and in standard errors. 0 for the others.
  [[nodiscard]] Vector change_to(const std::vector<double>& values) const;
  [[nodiscard]] Vector distances_to(const std::vector<double>& values) const;

  /// Notes the fields that these changes move, given as the probe's response to each.
  void find_loose_fields(const Problem& problem, const Matrix& moves);
};

/// The regression of the problem's readings, and of the solution's constraints.
Fit linearized_fit(const Problem& problem, forward::Result solution);

/// `Regression::field_effects`.
Vector field_effects(const Problem& problem, const forward::Approximation& fields);

/// An empty series for each of an observation's outputs, with its noise and size.
std::vector<Series> series_of(const Term& observation);

std::string too_inaccurate(double error, double tolerance);

}  // namespace jetpinn::statistics

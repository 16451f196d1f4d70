#pragma once

#include <array>
#include <map>
#include <optional>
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

  /// An interval from the likelihood's profile, where the quadratic one is off. An end that never
  /// closes is infinite.
  struct Profile {
    std::array<double, 2> interval{};
    /// The unknown's values, each with the signed root of the deviance's rise, in standard errors.
    std::vector<std::array<double, 2>> points{};
  };
  /// By unknown.
  std::map<int, Profile> profiles{};

  [[nodiscard]] bool converged() const { return failure.empty(); }
  [[nodiscard]] const forward::Approximation& fields() const { return *solution.fields; }
  [[nodiscard]] std::vector<double> unknowns() const { return fields().unknowns().values(); }

  /// For each unknown that the readings fix, how far these values are from the fit's: in its
  /// parameter, and in standard errors. 0 for the others.
  [[nodiscard]] Vector change_to(const std::vector<double>& values) const;
  [[nodiscard]] Vector distances_to(const std::vector<double>& values) const;

  /// A step of the regression as one of the parameters.
  [[nodiscard]] Vector parameter_step(Vector step) const;

  /// Notes the fields that these changes move, given as the probe's response to each.
  void find_loose_fields(const Problem& problem, const Matrix& moves);
};

/// The regression of the problem's readings and priors, and of the solution's constraints. The
/// unknown that is `held` takes no step.
Fit linearized_fit(const Problem& problem, forward::Result solution,
                   std::optional<int> held = std::nullopt);

/// A series for each prior on an unknown, with this many sensitivities.
std::vector<Series> prior_series(const Problem& problem, const problem::Unknowns& unknowns,
                                 Index directions);

/// `Regression::field_effects`.
Vector field_effects(const Problem& problem, const forward::Approximation& fields);

std::string too_inaccurate(double error, double tolerance);

}  // namespace jetpinn::statistics

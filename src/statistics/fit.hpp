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
    /// The unknown belongs to one experiment of many.
    bool is_local = false;
  };
  /// By unknown.
  std::map<int, Profile> profiles{};
  /// How many unknowns' intervals went untried for lack of budget.
  int unprofiled = 0;
  /// What the solver was last asked for.
  double goal = 0;

  [[nodiscard]] bool converged() const { return failure.empty(); }
  [[nodiscard]] const forward::Approximation& fields() const { return *solution.fields; }
  [[nodiscard]] std::vector<double> unknowns() const { return fields().unknowns().values(); }

  /// For each unknown that the readings fix, how far these values are from the fit's: in its
  /// parameter, and in standard errors. 0 for the others.
  [[nodiscard]] Vector change_to(const std::vector<double>& values) const;
  [[nodiscard]] Vector distances_to(const std::vector<double>& values) const;

  /// A step of the regression as one of the parameters.
  [[nodiscard]] Vector parameter_step(Vector step, Path path) const;

  /// Notes the fields that these changes move, given as the probe's response to each.
  void find_loose_fields(const Problem& problem, const Matrix& moves);
};

/// What stays as it is at the best fit, while the likelihood is explored around that.
struct Frame {
  NoiseLevels levels;
  /// If the problem is one experiment of many: what the others and the priors add to the deviance,
  /// as |rest·(1, θ)|² for the unknowns' values θ.
  Matrix rest{};
  /// An unknown that takes no step.
  std::optional<int> held{};
};

/// The regression of the problem's readings and priors, and of the solution's constraints.
Fit linearized_fit(const Problem& problem, forward::Result solution, const Frame* frame = nullptr);

/// A series for each prior on an unknown, with this many sensitivities.
std::vector<Series> prior_series(const Problem& problem, const problem::Unknowns& unknowns,
                                 Index directions);

/// `Regression::field_effects`. Any `series` have a sensitivity for each of the fields' directions.
Vector field_effects(const Problem& problem, const forward::Approximation& fields,
                     const std::vector<Series>& series = {});

std::string too_inaccurate(double error, double tolerance);

}  // namespace jetpinn::statistics

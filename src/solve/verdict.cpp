#include "solve/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "jetpinn/error.hpp"
#include "problem/structure.hpp"

namespace jetpinn {

const char* name(Verdict verdict) {
  constexpr std::array names{"converged", "not_identifiable", "misfit", "not_converged"};
  return names.at(static_cast<std::size_t>(verdict));
}

const Estimate& Summary::operator[](const std::string& name) const {
  for (const auto* list : {&unknowns, &derived}) {
    const auto found = std::find_if(list->begin(), list->end(),
                                    [&](const Estimate& known) { return known.name == name; });
    if (found != list->end()) return *found;
  }
  throw InputError(fmt::format("there is no unknown or derived quantity '{}'", name));
}

namespace solver {
namespace {

constexpr double least_p_value = 1e-4;

std::string why_not_identifiable(const Problem& problem, const Fit& fit, const Summary& summary) {
  if (!fit.regression.noise_known) {
    return "There are too few readings to estimate their noise. Add readings, or state the noise.";
  }
  std::vector<std::string> loose;
  for (const Estimate& unknown : summary.unknowns) {
    if (!unknown.identifiable) loose.push_back(unknown.name);
  }
  if (loose.empty()) {
    const bool with_readings = problem::has_readings(problem);
    return fmt::format("The conditions{} leave {} partly free. {}",
                       with_readings ? " and readings" : "", fmt::join(fit.loose_fields, ", "),
                       with_readings && problem::has(problem, Term::Role::smoothness)
                           ? "The fit and its band rest on a prior."
                           : "Add a condition, a prior or readings.");
  }
  if (!problem::has_readings(problem)) {
    return fmt::format("Without readings, any value of {} solves the problem.",
                       fmt::join(loose, ", "));
  }
  std::vector<std::string> fixed;
  fixed.reserve(summary.combinations.size());
  for (const Estimate& combination : summary.combinations) {
    fixed.push_back(fmt::format("{} = {:.5g}", combination.name, combination.value));
  }
  if (fixed.empty())
    return fmt::format("The readings do not determine {}.", fmt::join(loose, ", "));
  return fmt::format("The readings do not separate {}. They fix only {}.", fmt::join(loose, ", "),
                     fmt::join(fixed, " and "));
}

}  // namespace

void take_notes(const Problem& problem, const Fit& fit, Summary& summary) {
  if (const double miss = std::sqrt(fit.regression.unexplained); miss > 0.2 && fit.converged()) {
    summary.notes.push_back(
        fmt::format("The fit misses the readings by {:.0f}% of their size. If that is not noise, "
                    "an equation, a condition or a constant is wrong.",
                    100 * miss));
  }
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    if (!problem::gauge_invariant(problem, f)) continue;
    summary.notes.push_back(
        fmt::format("Only derivatives of {} enter the problem, so its level is arbitrary: a gauge "
                    "on which no unknown depends.",
                    problem.fields[f].name));
  }
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::smoothness || !problem::has_readings(problem)) continue;
    summary.notes.push_back(fmt::format("Smoothness prior: {}.", term.name));
  }
}

void give_verdict(const Problem& problem, const Fit& fit, const std::string& shortfall,
                  Summary& summary) {
  const Regression& regression = fit.regression;
  summary.verdict = Verdict::not_converged;
  if (!fit.converged()) {
    summary.reason = fit.failure;
  } else if (regression.blind.cols() > 0 || !fit.loose_fields.empty() || !regression.noise_known) {
    summary.verdict = Verdict::not_identifiable;
    summary.reason = why_not_identifiable(problem, fit, summary);
  } else if (!shortfall.empty()) {
    summary.reason = shortfall;
  } else if (regression.p_value.value_or(1) < least_p_value) {
    summary.verdict = Verdict::misfit;
    summary.reason = fmt::format(
        "The best fit misses the readings by far more than the stated noise (p = {:.2g}). The "
        "model "
        "or the noise is wrong, and so are the error bars.",
        regression.p_value.value_or(1));
  } else {
    summary.verdict = Verdict::converged;
    summary.reason = fmt::format(
        "{}he equations are solved to an estimated relative error of {:.1e}.",
        problem.unknowns.empty() ? "T" : "Every unknown is determined, and t", summary.accuracy);
  }
}

}  // namespace solver
}  // namespace jetpinn

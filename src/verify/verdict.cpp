#include "verify/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "problem/terms.hpp"

namespace jetpinn::verify {
namespace {

using statistics::Fit;

constexpr double least_p_value = 1e-4;

/// For each table with normal noise of an unstated level, over all its experiments: the largest
/// root mean square miss of a column, over that of its readings.
std::map<std::string, double> relative_misses(const Problem& problem,
                                              const forward::Approximation& fields) {
  std::map<std::pair<std::string, Index>, std::array<double, 2>> squares;
  for (const Term& term : problem.terms) {
    const NoiseDetails& details = term.details;
    if (term.role != Term::Role::observation || !term.region.cloud || !term.noise.empty() ||
        details.model != NoiseModel::normal || !details.deviations.empty())
      continue;
    const Vector fitted = fields.values(term.formula, *term.region.cloud);
    for (Index output = 0; output < term.formula.outputs(); ++output) {
      auto& [miss, size] = squares[{term.name, output}];
      for (Index row = output; row < fitted.size(); row += term.formula.outputs()) {
        const bool is_limit =
            !details.censoring.empty() && details.censoring[row] != Censoring::none;
        if (std::isnan(term.values[row]) || is_limit) continue;
        miss += std::pow(fitted[row] - term.values[row], 2);
        size += std::pow(term.values[row], 2);
      }
    }
  }
  std::map<std::string, double> largest;
  for (const auto& [column, sums] : squares) {
    if (sums[1] > 0)
      largest[column.first] = std::max(largest[column.first], std::sqrt(sums[0] / sums[1]));
  }
  return largest;
}

/// A clause for each unknown whose interval closes at one end alone.
std::vector<std::string> one_sided_limits(const Fit& fit, const Summary& summary) {
  std::vector<std::string> limits;
  for (const auto& [unknown, profile] : fit.profiles) {
    const auto [lower, upper] = profile.interval;
    if (std::isfinite(lower) == std::isfinite(upper)) continue;
    limits.push_back(fmt::format("{} is at {} {:.4g}", summary.unknowns[unknown].name,
                                 std::isfinite(lower) ? "least" : "most",
                                 std::isfinite(lower) ? lower : upper));
  }
  return limits;
}

/// An open end in one experiment of many leaves that unknown undetermined, and not the study.
bool lacks_an_interval(const Fit& fit, const Summary& summary) {
  for (int k = 0; k < static_cast<int>(summary.unknowns.size()); ++k) {
    const auto profile = fit.profiles.find(k);
    const bool is_excused =
        profile != fit.profiles.end() && profile->second.is_local &&
        (std::isfinite(profile->second.interval[0]) || std::isfinite(profile->second.interval[1]));
    if (!summary.unknowns[k].identifiable && !is_excused) return true;
  }
  return false;
}

/// Empty unless the readings have pulled an unknown far from its prior.
std::string contradicted_prior(const Problem& problem, const Summary& summary) {
  constexpr double most_deviations = 5;
  for (const auto& [unknown, mean, deviation] : problem.unknown_priors) {
    const Estimate& estimate = summary.unknowns[unknown.index];
    if (const double distance = std::abs(estimate.value - mean) / deviation;
        distance > most_deviations) {
      return fmt::format(
          "The best fit has {} {:.0f} standard deviations from its prior. The prior or the model "
          "is wrong.",
          estimate.name, distance);
    }
  }
  return "";
}

std::string why_converged(const Problem& problem, const Evidence& evidence,
                          const Summary& summary) {
  const std::vector<std::string> limits = one_sided_limits(evidence.fit(), summary);
  std::string reason = fmt::format(
      "{}he equations are solved to an estimated relative error of {:.1e}.",
      problem.unknowns.empty() ? "T"
      : limits.empty()
          ? "Every unknown is determined, and t"
          : fmt::format("The readings say only that {}. Every other unknown is determined, and t",
                        fmt::join(limits, ", and ")),
      summary.accuracy);
  if (const std::size_t others = summary.alternatives.size(); others > 0) {
    reason += fmt::format(" But {} about as well.",
                          others == 1 ? "another set of values fits"
                                      : fmt::format("{} other sets of values fit", others));
  }
  return reason;
}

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
  const std::vector<std::string> limits = one_sided_limits(fit, summary);
  if (limits.size() == loose.size())
    return fmt::format("The readings say only that {}.", fmt::join(limits, ", and "));
  if (fixed.empty())
    return fmt::format("The readings do not determine {}.", fmt::join(loose, ", "));
  return fmt::format("The readings do not separate {}. They fix only {}.", fmt::join(loose, ", "),
                     fmt::join(fixed, " and "));
}

}  // namespace

void take_notes(const Problem& problem, const Fit& fit, Summary& summary) {
  constexpr double large_miss = 0.2;
  summary.notes.insert(summary.notes.end(), fit.regression.notes.begin(),
                       fit.regression.notes.end());
  if (fit.unprofiled > 0) {
    summary.notes.push_back(fmt::format(
        "{} quadratic intervals went unchecked against the likelihood's profile.", fit.unprofiled));
  }
  std::vector<std::string> at_bounds;
  for (const Estimate& unknown : summary.unknowns) {
    if (unknown.at_bound) at_bounds.push_back(unknown.name);
  }
  if (!at_bounds.empty() && fit.converged()) {
    summary.notes.push_back(
        fmt::format("The best fit has {} at a bound, and so with an interval to one side.",
                    fmt::join(at_bounds, ", ")));
  }
  std::map<std::string, double> misses;
  if (fit.converged()) misses = relative_misses(problem, fit.fields());
  for (const auto& [table, miss] : misses) {
    if (!(miss > large_miss)) continue;
    summary.notes.push_back(
        fmt::format("The fit misses {} by {:.0f}% of the readings' size. If that is not noise, an "
                    "equation, a condition or a constant is wrong.",
                    table, 100 * miss));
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

void give_verdict(const Problem& problem, const Evidence& evidence, Summary& summary) {
  const Fit& fit = evidence.fit();
  const statistics::Regression& regression = fit.regression;
  const std::string& shortfall = evidence.shortfall;
  summary.verdict = Verdict::not_converged;
  if (summary.interrupted) {
    summary.reason = "The run was interrupted.";
  } else if (!fit.converged()) {
    summary.reason = fit.failure;
  } else if (regression.null_space.cols() > 0 || !fit.loose_fields.empty() ||
             lacks_an_interval(fit, summary) || !regression.noise_known) {
    summary.verdict = Verdict::not_identifiable;
    summary.reason = why_not_identifiable(problem, fit, summary);
  } else if (!shortfall.empty()) {
    summary.reason = shortfall;
  } else if (!regression.misfit.empty()) {
    summary.verdict = Verdict::misfit;
    summary.reason = regression.misfit;
  } else if (const std::string conflict = contradicted_prior(problem, summary); !conflict.empty()) {
    summary.verdict = Verdict::misfit;
    summary.reason = conflict;
  } else if (regression.p_value.value_or(1) < least_p_value) {
    summary.verdict = Verdict::misfit;
    summary.reason = fmt::format(
        "The best fit misses the readings by far more than the stated noise (p = {:.2g}). The "
        "model or the noise is wrong, and so are the error bars.",
        regression.p_value.value_or(1));
  } else {
    summary.verdict = Verdict::converged;
    summary.reason = why_converged(problem, evidence, summary);
  }
}

}  // namespace jetpinn::verify

#include "verify/network_check.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "estimate/reduced_fit.hpp"
#include "patches/parts.hpp"
#include "problem/terms.hpp"
#include "verify/distance.hpp"
#include "verify/limits.hpp"
#include "verify/patch_check.hpp"
#include "verify/space_check.hpp"

namespace jetpinn::verify {
namespace {

using estimate::hidden_error_allowance;
using statistics::Fit;

/// In standard errors. An estimate this far from the best fit still lies in its 95% interval's
/// inner half.
constexpr double farthest = 0.8;

double gap_between(const Problem& problem, const analysis::Structure& structure,
                   const forward::Approximation& answer, const Fit& fit) {
  if (!patches::pieces_of(fit.fields(), 0).empty())
    return distance(answer, fit.fields(), fields_that_may_jump(*structure.line));
  if (dynamic_cast<const space::CellFields*>(&fit.fields()) != nullptr)
    return distance_in_space(problem, answer, fit.fields());
  const forward::Probe probe(problem, fit.fields());
  return (probe.values(answer) - probe.values(fit.fields())).norm();
}

/// About half the width of the fields' 95% band, relative to their size.
double band_of(const Problem& problem, const Fit& fit) {
  const Matrix gradients = forward::Probe(problem, fit.fields())
                               .respond(fit.fields())
                               .rightCols(fit.fields().directions());
  constexpr double std_errors = 2;
  return std_errors *
         std::sqrt((gradients * fit.regression.covariance).cwiseProduct(gradients).sum());
}

}  // namespace

Evidence check_on_fresh_points(const Problem& problem, const analysis::Structure& structure,
                               std::vector<Fit> fits, bool joint, double tolerance) {
  Fit& fit = fits.front();
  const double accuracy = std::hypot(fit.solution.error, fit.solution.violation);
  const double allowed = tolerance * (problem::has_readings(problem) ? hidden_error_allowance : 1);
  if (fit.converged() && !joint) {
    fit.failure = accuracy < allowed
                      ? broken_limit(structure.limits, problem.domain, fit.fields(), {}, accuracy)
                      : statistics::too_inaccurate(accuracy, allowed);
  }
  if (fit.converged() && structure.has_impulses) {
    fit.failure = fmt::format(
        "The network does not see an event, a delta or the derivative of a jump, and patches "
        "cannot "
        "check this problem: {}.",
        structure.why_not_patches.empty() ? "its conditions leave a function free"
                                          : structure.why_not_patches);
  }
  return {fit.solution.fields, std::move(fits), accuracy};
}

Evidence compare(const Problem& problem, const analysis::Structure& structure,
                 std::shared_ptr<const forward::Approximation> answer, Evidence check, bool listed,
                 double tolerance) {
  Fit& fit = check.fits.front();
  check.answer = std::move(answer);
  const double gap = gap_between(problem, structure, *check.answer, fit);
  check.accuracy = std::isnan(gap) ? HUGE_VAL : gap + check.accuracy;
  if (!fit.converged()) return check;

  const std::vector<double> values = check.answer->unknowns().values();
  const bool has_readings = problem::has_readings(problem);
  const double distance = values.empty() ? 0 : fit.distances_to(values).maxCoeff();
  const double allowed =
      has_readings ? hidden_error_allowance * tolerance + band_of(problem, fit) : tolerance;
  // With readings more exact than the network, its error widens the bars instead.
  const bool excused = (!listed || !has_readings) && check.accuracy < tolerance;
  const char* subject = listed ? "The stages" : "The network";
  const char* remedy = structure.why_not_patches.empty() && !structure.seeks_function
                           ? "Patches do better."
                           : "The default stages do better.";
  if (!(distance <= farthest) && !excused) {
    check.shortfall = fmt::format("{} ended {:.3g} standard errors from the best fit. {}", subject,
                                  distance, remedy);
  } else if (!(check.accuracy < allowed)) {
    check.shortfall = fmt::format("{} left a relative error of {:.2g} in the fields. {}", subject,
                                  check.accuracy, remedy);
  } else if (!listed || distance > farthest) {
    const Vector change = fit.change_to(values);
    fit.regression.covariance += change * change.transpose();
  }
  return check;
}

}  // namespace jetpinn::verify

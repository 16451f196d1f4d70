#include "verify/space_check.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/space_search.hpp"
#include "problem/terms.hpp"
#include "space/system.hpp"
#include "verify/limits.hpp"

namespace jetpinn::verify {
namespace {

using statistics::Fit;

double goal_of(const Fit& fit) {
  return space::cells_of(fit.fields()).restart.goal;
}

bool can_be_refined(const Fit& fit, const forward::Record& record) {
  return fit.converged() && fit.solution.error <= goal_of(fit) && !record.interrupted();
}

/// A finer goal smooths less, so the distance to its solution shows what the smoothing does.
Fit with_less_smoothing(const space::Space& space, Fit fit, double tolerance,
                        forward::Record& record) {
  constexpr double goal_ratio = 30;
  constexpr int most_solves = 3;
  double error = HUGE_VAL;
  for (int count = 0; count < most_solves && !(error < tolerance) && can_be_refined(fit, record);
       ++count) {
    Fit finer = estimate::refit_in_space(space, fit, goal_of(fit) / goal_ratio,
                                         space::SpaceSolver::usual_budget, record);
    if (finer.solution.stop == forward::Stop::failed) break;
    error = finer.solution.error + distance_in_space(space.problem, fit.fields(), finer.fields());
    fit = std::move(finer);
    fit.failure.clear();
  }
  fit.solution.error = error;
  return fit;
}

Fit polished(const space::Space& space, Fit fit, forward::Record& record) {
  // In operations, some hundredths of a second.
  constexpr double cheap_solve = 3e8;
  constexpr double growth = 10;
  constexpr double goal_ratio = 100;
  constexpr double finest_goal = 1e-11;
  const double goal = std::min(goal_of(fit), fit.solution.error * growth) / goal_ratio;
  if (!can_be_refined(fit, record) || space::cells_of(fit.fields()).restart.work > cheap_solve ||
      goal < finest_goal)
    return fit;
  Fit finer = estimate::refit_in_space(space, fit, goal, growth * cheap_solve, record);
  return finer.converged() && finer.solution.error < fit.solution.error ? finer : fit;
}

}  // namespace

double distance_in_space(const Problem& problem, const forward::Approximation& fields,
                         const forward::Approximation& reference) {
  constexpr int samples = 4000;
  const Points points = sample(problem.domain, {}, samples, Layout::low_discrepancy);
  double worst = 0;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    Vector gaps = fields.values(Field{f}, points) - reference.values(Field{f}, points);
    if (problem::gauge_invariant(problem, f)) gaps.array() -= gaps.mean();
    const double gap = gaps.norm() / std::sqrt(gaps.size()) / reference.size(f);
    worst = std::isnan(gap) ? HUGE_VAL : std::max(worst, gap);
  }
  return worst;
}

Evidence check_in_space(const space::Space& space, const analysis::Structure& structure,
                        std::vector<Fit> fits, forward::Record& record) {
  const double tolerance = space.tolerance;
  Fit& fit = fits.front();
  if (!(fit.solution.error < tolerance) && can_be_refined(fit, record))
    fit = estimate::refit_in_space(space, fit, 0.9 * tolerance, space::SpaceSolver::usual_budget,
                                   record);
  if (fit.converged() && space.system.reads(Argument::Kind::smoothing)) {
    fit = with_less_smoothing(space, std::move(fit), tolerance, record);
  } else if (space.problem.unknowns.empty()) {
    fit = polished(space, std::move(fit), record);
  }
  if (fit.solution.stop != forward::Stop::failed && !(fit.solution.error < tolerance)) {
    const std::string& shortfall = space::cells_of(fit.fields()).shortfall;
    fit.failure = statistics::too_inaccurate(fit.solution.error, tolerance) +
                  (shortfall.empty() ? "" : " " + shortfall);
  }
  if (fit.converged())
    fit.failure =
        broken_limit(structure.limits, space.problem.domain, fit.fields(), {}, fit.solution.error);
  const double accuracy = fit.solution.error;
  return {fit.solution.fields, std::move(fits), accuracy};
}

Evidence held_against(const Problem& problem, Evidence network, const Evidence& patches,
                      double tolerance) {
  constexpr double margin = 50;
  const space::CellFields& cells = space::cells_of(patches.fit().fields());
  if (cells.obstacle != space::CellFields::Obstacle::budget) return network;
  network.notes.push_back(cells.shortfall + " The network has taken over.");
  network.accuracy *= margin;
  if (std::isfinite(patches.accuracy)) {
    network.accuracy = std::max(
        network.accuracy, distance_in_space(problem, *network.answer, cells) - patches.accuracy);
  }
  if (network.shortfall.empty() && !(network.accuracy < tolerance))
    network.shortfall = statistics::too_inaccurate(network.accuracy, tolerance);
  return network;
}

}  // namespace jetpinn::verify

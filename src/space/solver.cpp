#include "space/solver.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "space/degree.hpp"
#include "space/march.hpp"
#include "space/steady.hpp"

namespace jetpinn::space {
namespace {

constexpr double flops_between_reports = 2e8;
/// Enough for the first, long steps of a fit.
constexpr double rough_goal = 9e-4;

/// What no refinement removes: the spreading of point sources, and the rounding of places.
double least_error(const System& system) {
  constexpr double source_widths = 3;
  constexpr double rounding = 1e-13;
  double error = source_widths * system.source_width;
  for (const Range& range : system.domain.ranges)
    error = std::max(
        error, rounding * std::max(std::abs(range.lower), std::abs(range.upper)) / range.length());
  return error;
}

}  // namespace

const CellFields& cells_of(const forward::Approximation& fields) {
  return dynamic_cast<const CellFields&>(fields);
}

Outcome SpaceSolver::solve_at(const problem::Unknowns& unknowns, double goal,
                              const std::shared_ptr<const CellFields>& guess, bool is_near) {
  const System& system = space_.system;
  const Index columns = forward::column::first_sensitivity + unknowns.size();
  const auto blank = std::make_shared<CellFields>(system.domain, system.field_count(), columns);
  blank->own_unknowns = unknowns;
  Budget budget(start_.budget, space_.memory_limit, [&](double flops) {
    record_.add_work(flops / 2);
    unreported_flops_ += flops;
    if (unreported_flops_ > flops_between_reports) {
      unreported_flops_ = 0;
      record_.goes_on(unknowns.values(), [&] { return guess ? guess : blank; });
    }
    return !record_.interrupted();
  });
  Discretization d(system, unknowns.values(),
                   degree_for(Geometry(system, unknowns.values()), goal));
  const Attempt attempt{d, budget, goal, unknowns.slopes(), guess.get(), guess && is_near};
  Outcome outcome = !d.geometry.has_all_cuts
                        ? Outcome{.failure = "The equations switch at too many places."}
                    : system.time < 0 ? solve_steady(attempt)
                                      : march(attempt);
  if (!outcome.fields) outcome.fields = blank;
  CellFields& fields = *outcome.fields;
  if (!fields.has_correction) {
    fields.weights.conservativeResizeLike(Matrix::Zero(fields.weights.rows(), columns));
    fields.has_correction = true;
  }
  fields.own_unknowns = unknowns;
  fields.smoothing = attempt.smoothing();
  fields.restart.cuts = d.geometry.cuts;
  fields.restart.goal = goal;
  fields.restart.work = budget.spent();
  if (outcome.lacks_condition) {
    fields.obstacle = CellFields::Obstacle::lacking_condition;
  } else if (budget.shortage() != nullptr || outcome.was_hurried) {
    fields.obstacle = CellFields::Obstacle::budget;
    fields.shortfall = fmt::format("The patches are over their budget of {}.",
                                   budget.shortage() != nullptr ? budget.shortage() : "work");
    if (!outcome.failure.empty()) outcome.failure += " " + fields.shortfall;
  }
  return outcome;
}

/// The linearised equations miss what a jump does as it moves, so such unknowns get differences.
void SpaceSolver::add_differences(double goal, const std::shared_ptr<CellFields>& centre) {
  const problem::Unknowns& unknowns = start_.unknowns;
  for (int k = 0; k < unknowns.size(); ++k) {
    if (!space_.system.moves_switches[k]) continue;
    const auto moved = [&](double distance) {
      problem::Unknowns other = unknowns;
      other.parameters[k] += distance;
      return other;
    };
    // A place far from zero moves too far for a small change of its parameter.
    const double usual_distance = 0.1 * std::cbrt(goal);
    const Geometry there(space_.system, moved(usual_distance).values());
    double farthest = usual_distance;
    for (int axis = 0; axis < space_.system.dimension(); ++axis) {
      const std::vector<double>& cuts = centre->restart.cuts[axis];
      for (std::size_t i = 0; cuts.size() == there.cuts[axis].size() && i < cuts.size(); ++i)
        farthest = std::max(farthest,
                            std::abs(there.cuts[axis][i] - cuts[i]) / (cuts.back() - cuts.front()));
    }
    const double distance = usual_distance * usual_distance / farthest;
    centre->neighbours[k] = {solve_at(moved(-distance), goal, centre, true).fields,
                             solve_at(moved(distance), goal, centre, true).fields, distance};
  }
  if (!centre->neighbours.empty()) centre->restart.effects = centre->effects(space_.problem);
}

forward::Result SpaceSolver::solve(double goal) {
  constexpr double share_of_step = 0.01;
  constexpr double greatest_tightening = 30;
  constexpr double near_effect = 0.1;
  // Readings more exact than the tolerance are worth finer solves, but not at any price.
  const auto is_dear = [&](const CellFields& fields) {
    constexpr double dear_solve = 1e10;
    return fields.restart.work > dear_solve && fields.restart.goal < space_.tolerance;
  };
  double own_goal = goal;
  if (start_.unknowns.size() > 0 && !start_.guess) {
    own_goal = std::max(goal, rough_goal);
  } else if (start_.unknowns.size() > 0) {
    const double finest =
        start_.guess->restart.goal / (is_dear(*start_.guess) ? 1 : greatest_tightening);
    own_goal = std::max(goal, std::min(std::max(share_of_step * effect_, finest), rough_goal));
  }
  const bool is_near = effect_ < near_effect;
  const Outcome outcome = solve_at(start_.unknowns, own_goal, start_.guess, is_near);
  if (!outcome.failure.empty())
    return {outcome.fields, HUGE_VAL, HUGE_VAL, forward::Stop::failed, outcome.failure};
  add_differences(own_goal, outcome.fields);
  const double error = outcome.estimates.error();
  // The embedded error has a known shape, and is in the response.
  const double margin = outcome.estimates.margin();
  outcome.fields->weights.col(forward::column::correction) *= std::min(margin, 1.0);
  const double uncorrected = std::max(error - margin * outcome.estimates.embedded, error / 20);
  const bool can_go_on = own_goal > goal && error <= own_goal && !is_dear(*outcome.fields);
  return {outcome.fields, std::max(error, least_error(space_.system)), uncorrected,
          can_go_on ? forward::Stop::paused : forward::Stop::at_limit};
}

void SpaceSolver::move(const forward::Result& from, const Vector& step) {
  // A step of a fit may take so many times the work of the last solve, or so much.
  constexpr double budget_growth = 30;
  constexpr double least_budget = 2e10;
  start_.guess = std::dynamic_pointer_cast<const CellFields>(from.fields);
  const CellFields::Restart& restart = start_.guess->restart;
  start_.unknowns = start_.guess->own_unknowns;
  for (int k = 0; k < start_.unknowns.size(); ++k) start_.unknowns.parameters[k] += step[k];
  effect_ = restart.effects.cwiseProduct(step).norm();
  start_.budget =
      step.isZero(0) ? most_budget_
                     : std::min(std::max(budget_growth * restart.work, least_budget), most_budget_);
}

}  // namespace jetpinn::space

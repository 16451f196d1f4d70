#include "solve/refine.hpp"

#include <algorithm>

#include "problem/structure.hpp"
#include "solve/plain_solver.hpp"

namespace jetpinn::solver {
namespace {

/// In standard errors: what the last step, and the networks' own error, may still amount to.
constexpr double negligible = 0.05;
constexpr double longest_step = 0.5;

/// The error below which no more work is spent on the fields.
double finest_error(bool inverse, bool on_line) {
  if (inverse) return on_line ? 1e-7 : 2e-5;
  return on_line ? 5e-10 : 5e-8;
}

bool overshot(const Fit& before, const Regression& after) {
  return before.regression.step_length > 1 &&
         !(after.deviance < before.regression.deviance + 0.1) &&
         before.regression.step_effect > 10 * before.error &&
         before.regression.step.size() == after.step.size();
}

}  // namespace

std::optional<Fit> refine(Session& session, const Problem& problem, problem::Model model,
                          bool trained) {
  constexpr int most_rounds = 60;
  const double tolerance = session.options.tolerance;
  const bool inverse = problem::has_readings(problem);
  const bool on_line = problem.domain.is_line();
  const double finest = std::min(finest_error(inverse, on_line), 0.1 * tolerance);
  const Problem physics =
      problem::without(problem::without(problem, Term::Role::observation), Term::Role::smoothness);
  PlainSolver solver(session, physics, std::move(model), trained);
  double goal = inverse ? 0.1 * tolerance : finest;
  Fit fit{{}, {}, HUGE_VAL};
  Vector step;
  for (int round = 0; round < most_rounds; ++round) {
    solver.advance(goal);
    if (inverse && solver.mode_count() > (on_line ? 8 : 1)) return std::nullopt;
    const double error = solver.state().error;
    Regression regression = regress(problem, solver.pieces(), solver.state().constraints, error);
    if (round > 0 && on_line && !session.interrupted && overshot(fit, regression)) {
      step /= 2;
      solver.move(-step);
      continue;
    }
    fit = {solver.pieces(), std::move(regression), error};
    const Regression& last = fit.regression;
    const bool settled =
        last.step_length < 0.4 * negligible || last.step_effect < std::max(error, 0.1 * finest);
    // Where the noise hides the networks' error, the fields need not be as exact.
    const bool resolved = inverse && last.error_length < negligible;
    const double allowed = resolved ? 10 * tolerance : tolerance;
    if (!settled) fit.failure = "The unknowns were still moving when the steps ran out.";
    if (!(error < allowed)) fit.failure = too_inaccurate(error, allowed);
    const bool finished = (resolved && error < tolerance) || error <= finest || solver.at_limit();
    const bool hopeless = !(error < 0.3) && solver.at_limit();
    if ((settled && finished) || hopeless || !last.step.allFinite() || session.interrupted) break;

    if (inverse && !resolved) {
      const double needed = 0.5 * negligible * error / last.error_length;
      goal = std::clamp(std::max(needed, 0.01 * last.step_effect), finest, goal);
    }
    // A step that rests on fields far from the solution would be a guess.
    step = error < 0.3 ? last.step_within(longest_step) : Vector::Zero(last.step.size());
    if (inverse || step.norm() > 0) solver.move(step);
  }
  const Regression& last = fit.regression;
  fit.find_loose_fields(problem, probe_response(problem, fit.pieces).rightCols(last.reach.size()) *
                                     last.reach.cwiseInverse().asDiagonal() * last.blind);
  return fit;
}

}  // namespace jetpinn::solver

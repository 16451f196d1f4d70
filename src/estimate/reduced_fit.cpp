#include "estimate/reduced_fit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "problem/terms.hpp"

namespace jetpinn::estimate {
namespace {

using statistics::Regression;

/// In standard errors: what the solver's own error may still amount to.
constexpr double negligible_error = 0.05;
/// A step that rests on fields with this relative error would be a guess.
constexpr double useless_error = 0.3;
constexpr double shrinking = 0.3;

class ReducedFit {
 public:
  ReducedFit(const Problem& problem, forward::Solver& solver, const ReducedFitOptions& options,
             forward::Record& record)
      : problem_(problem),
        solver_(solver),
        options_(options),
        record_(record),
        goal_(options.first_goal),
        radius_(options.longest_step) {}

  Fit run() {
    Fit fit = solve();
    bool settled = false;
    for (int round = 1; round < options_.most_rounds && !is_over(fit); ++round) {
      settled = is_settled(fit);
      if (settled && is_finished(fit)) break;
      if (options_.is_futile && options_.is_futile(fit)) break;
      refine_goal(fit.regression, fit.solution.error);
      const Vector step = fit.solution.error < useless_error
                              ? fit.regression.steps.within(radius_)
                              : Vector::Zero(fit.regression.step().size());
      if (inverse_ || !step.isZero(0)) solver_.move(fit.solution, fit.parameter_step(step));
      Fit next = solve();
      if (record_.interrupted() && !next.converged()) break;
      const double length = fit.regression.steps.length_of(step);
      if (options_.backtracks && length > 0 && is_worse(next, fit)) {
        radius_ = shrinking * length;
        // No step that the solver can resolve is any better.
        settled = shrinking * effect_of(step, fit) < resolution(fit) && next.converged();
        if (settled || !(radius_ > options_.finest_goal)) break;
        continue;
      }
      if (options_.backtracks) radius_ = std::max(radius_, 2 * length);
      fit = std::move(next);
      settled = is_settled(fit);
    }
    conclude(settled || is_settled(fit), fit);
    return fit;
  }

 private:
  Fit solve() {
    Fit fit = statistics::linearized_fit(problem_, solver_.solve(goal_), options_.held);
    if (!options_.records_steps) return fit;
    const double loss = inverse_ ? fit.regression.unexplained : std::pow(fit.solution.error, 2);
    if (std::isfinite(loss) || !best_) best_ = fit.solution.fields;
    if (std::isfinite(loss)) {
      record_.iterate(Optimizer::gauss_newton, loss, fit.unknowns(), [&] { return best_; });
      ++iterations_;
    }
    return fit;
  }

  [[nodiscard]] bool is_over(const Fit& fit) const {
    const bool hopeless =
        !(fit.solution.error < useless_error) && fit.solution.stop != forward::Stop::paused;
    return hopeless || !fit.converged() || !fit.regression.step().allFinite() ||
           record_.interrupted() || (inverse_ && fit.fields().free_modes() > options_.most_modes);
  }

  [[nodiscard]] double resolution(const Fit& fit) const {
    return std::max(fit.solution.error, 0.1 * options_.finest_goal);
  }

  static double effect_of(const Vector& step, const Fit& fit) {
    return step.cwiseProduct(fit.regression.field_effects).norm();
  }

  [[nodiscard]] bool is_settled(const Fit& fit) const {
    return fit.regression.step_length < options_.negligible_step ||
           fit.regression.step_effect < resolution(fit) || (options_.has_arrived && options_.has_arrived(fit));
  }

  [[nodiscard]] bool is_resolved(const Regression& regression) const {
    return inverse_ && regression.error_length < negligible_error;
  }

  [[nodiscard]] bool is_finished(const Fit& fit) const {
    const double error = fit.solution.error;
    return (is_resolved(fit.regression) && error < options_.tolerance) ||
           error <= options_.finest_goal || fit.solution.stop != forward::Stop::paused;
  }

  /// The solver's error e changes the deviance by about 2e, and that is no evidence.
  static bool is_worse(const Fit& next, const Fit& fit) {
    if (!next.converged()) return true;
    if (next.regression.step().size() != fit.regression.step().size()) return false;
    const Regression& before = fit.regression;
    const Regression& after = next.regression;
    const double slack = 2 * before.error_length;
    // The step lowers the squares at the present noise levels, which is almost the same.
    const bool lowers_squares = after.squares.size() == before.squares.size() &&
                                before.weights.dot(after.squares - before.squares) < slack;
    return before.step_effect > 10 * fit.solution.error &&
           !(after.deviance < before.deviance + slack) &&
           !(lowers_squares && after.deviance < before.deviance + 1);
  }

  /// To half the error that would be negligible, but not far below what the next step will undo.
  void refine_goal(const Regression& regression, double error) {
    if (!inverse_ || is_resolved(regression)) return;
    const double needed = 0.5 * negligible_error * error / regression.error_length;
    goal_ =
        std::clamp(std::max(needed, 0.01 * regression.step_effect), options_.finest_goal, goal_);
  }

  void conclude(bool settled, Fit& fit) const {
    const Regression& regression = fit.regression;
    if (fit.converged()) {
      const double allowed =
          options_.tolerance * (is_resolved(regression) ? hidden_error_allowance : 1);
      if (!settled) fit.failure = "The unknowns were still moving when the steps ran out.";
      if (!(fit.solution.error < allowed))
        fit.failure = statistics::too_inaccurate(fit.solution.error, allowed);
      if (regression.null_space.cols() > 0) {
        const Matrix response = forward::Probe(problem_, fit.fields()).respond(fit.fields());
        fit.find_loose_fields(
            problem_, response.rightCols(fit.fields().directions()) * regression.unseen_changes());
      }
    }
    if (!options_.records_steps || iterations_ == 0) return;
    record_.add_stage({Optimizer::gauss_newton, iterations_,
                       inverse_ ? regression.unexplained : std::pow(fit.solution.error, 2),
                       record_.interrupted() ? "interrupted"
                       : settled             ? "settled"
                                             : "iteration limit"});
  }

  const Problem& problem_;
  forward::Solver& solver_;
  const ReducedFitOptions& options_;
  forward::Record& record_;
  const bool inverse_ = problem::has_readings(problem_);
  double goal_;
  double radius_;
  int iterations_ = 0;
  std::shared_ptr<const forward::Approximation> best_;
};

}  // namespace

Fit fit_reduced(const Problem& problem, forward::Solver& solver, const ReducedFitOptions& options,
                forward::Record& record) {
  return ReducedFit(problem, solver, options, record).run();
}

}  // namespace jetpinn::estimate

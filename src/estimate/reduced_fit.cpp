#include "estimate/reduced_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "estimate/curvature.hpp"
#include "problem/terms.hpp"

namespace jetpinn::estimate {
namespace {

using statistics::BoundedStep;
using statistics::Path;
using statistics::Regression;

/// In standard errors: what the solver's own error may still amount to.
constexpr double negligible_error = 0.05;
/// A step that rests on fields with this relative error would be a guess.
constexpr double useless_error = 0.3;
constexpr double shrinking = 0.3;
/// A step that gains less than this share of its predicted fall was too long.
constexpr double poor_gain = 0.2;

class ReducedFit {
 public:
  ReducedFit(const Problem& problem, forward::Solver& solver, const ReducedFitOptions& options,
             forward::Record& record)
      : problem_(problem),
        solver_(solver),
        options_(options),
        record_(record),
        goal_(options.first_goal),
        regions_{
            {{Path::logarithmic, options.longest_step}, {Path::linear, options.longest_step}}} {}

  Fit run() {
    Fit fit = solve();
    bool settled = false;
    double last_length = HUGE_VAL;
    for (int round = 1; round < options_.most_rounds && !is_over(fit); ++round) {
      settled = is_settled(fit);
      if (settled && is_finished(fit) && !is_worth_polishing(fit, last_length)) break;
      if (!settled && options_.is_futile && options_.is_futile(fit)) break;
      last_length = fit.regression.step_length;
      refine_goal(fit.regression, fit.solution.error);
      const BoundedStep steps = curvature_.steps_of(fit);
      const auto [region, step] = choose_step(steps, fit);
      const double promise = steps.fall_of(step);
      if (inverse_ || !step.isZero(0))
        solver_.move(fit.solution, fit.parameter_step(step, region->path));
      Fit next = solve();
      if (record_.interrupted() && !next.converged()) break;
      const bool judged = options_.backtracks && !step.isZero(0);
      const bool worse = judged && is_worse(next, fit);
      if (judged) resize(*region, step, fit, worse ? 0 : gain_of(promise, fit, next));
      if (judged && inverse_ && is_measurable(fit)) curvature_.learn(fit, next);
      const bool stalled = judged && next.converged() && has_stalled(*region, step, fit, worse);
      if (!worse) fit = std::move(next);
      settled = stalled || is_settled(fit);
      if (stalled || (worse && (settled || !(region->radius > options_.finest_goal)))) break;
    }
    fit.goal = goal_;
    conclude(settled || is_settled(fit), fit);
    return fit;
  }

 private:
  /// How far steps along one path hold good, and what share of its predicted fall the last gained.
  struct TrustRegion {
    Path path;
    double radius;
    double gain = 1;
  };

  /// Along the path that promises more.
  std::pair<TrustRegion*, Vector> choose_step(const BoundedStep& steps, const Fit& fit) {
    constexpr double least_credit = 0.1;
    constexpr double worth_a_change = 1.05;

    auto& [usual, other] = regions_;
    if (!(fit.solution.error < useless_error)) return {&usual, Vector::Zero(steps.step().size())};
    const Vector step = steps.within(usual.radius, usual.path);
    const double promise =
        worth_a_change * std::max(usual.gain, least_credit) * steps.fall_of(step);
    if (!options_.backtracks || !(promise < steps.fall_of(steps.step()))) return {&usual, step};
    const Vector second = steps.within(other.radius, other.path);
    if (!(std::max(other.gain, least_credit) * steps.fall_of(second) > promise))
      return {&usual, step};
    return {&other, second};
  }

  /// The step is long enough that the solver's error does not hide what it does.
  static bool is_measurable(const Fit& fit) {
    return fit.regression.step_effect > 10 * fit.solution.error;
  }

  static double gain_of(double promise, const Fit& fit, const Fit& next) {
    const Regression& before = fit.regression;
    if (next.regression.squares.size() != before.squares.size() || !is_measurable(fit)) return 1;
    const double fall = before.weights.dot(before.squares - next.regression.squares);
    const double gain = fall / promise;
    return gain > 0 ? std::min(gain, 1.0) : 0;
  }

  void resize(TrustRegion& region, const Vector& step, const Fit& fit, double gain) {
    // Over so short a step the paths hardly differ.
    constexpr double short_step = 0.1;
    constexpr double forgetting = 0.25;
    const double length = fit.regression.steps.length_of(step);
    region.gain = gain;
    region.radius = gain >= poor_gain ? std::max(region.radius, 2 * length)
                    : gain > 0        ? length / 2
                                      : shrinking * length;
    TrustRegion& other = regions_[&region == regions_.data() ? 1 : 0];
    other.gain += forgetting * (1 - other.gain);
    other.radius = gain >= poor_gain ? std::max(other.radius, std::min(region.radius, short_step))
                                     : std::min(other.radius, 2 * region.radius);
  }

  /// Where the residuals' own curvature matters, the Gauss-Newton step overshoots however near the
  /// minimum is. Then no step gains anything of note, or none that the solver can resolve.
  [[nodiscard]] bool has_stalled(const TrustRegion& region, const Vector& step, const Fit& fit,
                                 bool worse) const {
    const Regression& regression = fit.regression;
    const double negligible = options_.negligible_step * (regression.step_length < 0.5 ? 1 : 0.1);
    return (worse && shrinking * effect_of(step, fit) < resolution(fit)) ||
           (inverse_ && region.gain < poor_gain && is_finished(fit) &&
            regression.steps.fall_of(step) < negligible * negligible);
  }

  [[nodiscard]] bool is_worth_polishing(const Fit& fit, double last_length) const {
    const Regression& regression = fit.regression;
    return regression.step_length > options_.polished_step &&
           regression.step_length < std::min(last_length / 2, options_.negligible_step) &&
           regression.step_effect > resolution(fit);
  }

  Fit solve() {
    Fit fit = statistics::linearized_fit(problem_, solver_.solve(goal_), options_.frame);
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
           fit.regression.step_effect < resolution(fit) ||
           (options_.has_arrived && options_.has_arrived(fit));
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
    return is_measurable(fit) && !(after.deviance < before.deviance + slack) &&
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
      if (regression.null_space.cols() > 0 && options_.frame == nullptr) {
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
  ResidualCurvature curvature_;
  std::array<TrustRegion, 2> regions_;
  int iterations_ = 0;
  std::shared_ptr<const forward::Approximation> best_;
};

}  // namespace

Fit fit_reduced(const Problem& problem, forward::Solver& solver, const ReducedFitOptions& options,
                forward::Record& record) {
  return ReducedFit(problem, solver, options, record).run();
}

}  // namespace jetpinn::estimate

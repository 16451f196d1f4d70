#include "estimate/profile.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/reduced_fit.hpp"

namespace jetpinn::estimate {
namespace {

/// Over an interval that changes no parameter and no field by more than this, the model is linear.
constexpr double linear_change = 0.1;
constexpr double linear_effect = 0.05;
/// An end within this share of the quadratic one is not worth reporting. One within the second of
/// its target is interpolated.
constexpr double negligible_shift = 0.05;
constexpr double near_miss = 0.15;
constexpr int most_trials = 12;
constexpr double most_growth = 8;
/// A fall of the deviance that shows another optimum.
constexpr double clearly_better = 1;

/// ζ(θ) = √((D(θ) − D(θ̂))/c), where D is the deviance at the best fit's noise levels, minimised
/// over the other unknowns, and c is by how much correlation and the solver's error widen the
/// variance. For a linear model ζ is the distance in standard errors, so an end lies where it is
/// Student's t.
class Profiler {
 public:
  Profiler(const patches::Line& line, double goal, const Fit& best, int unknown,
           forward::Record& record)
      : line_(line), goal_(goal), best_(best), k_(unknown), record_(record) {}

  [[nodiscard]] bool may_be_curved() const {
    const Vector change = regression_.covariance.col(k_) * target_ / std::sqrt(variance_);
    double largest = 0;
    for (int j = 0; j < unknowns_.size(); ++j) {
      if (!unknowns_.maps[j].is_free()) largest = std::max(largest, std::abs(change[j]));
    }
    return largest > linear_change ||
           change.cwiseProduct(regression_.field_effects).cwiseAbs().maxCoeff() > linear_effect;
  }

  /// Empty where the quadratic interval holds.
  std::optional<Fit::Profile> run() {
    profile_.points.push_back({value_, 0});
    const double below = reach(-1);
    const double above = reach(1);
    const auto holds = [&](double side, double distance) {
      const double expected = std::min(half_width_, room(side));
      return std::abs(distance - expected) <= negligible_shift * expected;
    };
    if (holds(-1, below) && holds(1, above)) return std::nullopt;
    profile_.interval = {std::max(value_ - below, map_.bounds.lower),
                         std::min(value_ + above, map_.bounds.upper)};
    std::sort(profile_.points.begin(), profile_.points.end());
    return profile_;
  }

  std::optional<std::vector<double>> better;

 private:
  [[nodiscard]] double room(double side) const {
    return side < 0 ? value_ - map_.bounds.lower : map_.bounds.upper - value_;
  }

  /// How far the interval reaches to one side.
  double reach(double side) {
    constexpr double short_of_bound = 0.999;
    const double farthest = short_of_bound * room(side);
    if (room(side) < negligible_shift * half_width_) return room(side);
    // Distances with their ζ: the farthest inside the interval, and the nearest outside.
    std::array<double, 2> inside{0, 0};
    std::array<double, 2> outside{HUGE_VAL, HUGE_VAL};
    Fit from = best_;
    double distance = std::min(half_width_, farthest);
    for (int trial = 0; trial < most_trials && !better && !record_.interrupted(); ++trial) {
      Fit fit = held_at(value_ + side * distance, from);
      const double root = root_of_rise(fit);
      if (std::isfinite(root)) profile_.points.push_back({value_ + side * distance, side * root});
      if (root < target_ && distance >= farthest) return room(side);
      const std::array<double, 2> last = inside;
      (root < target_ ? inside : outside) = {distance, root};
      const double slope = std::isfinite(outside[1])
                               ? (outside[1] - inside[1]) / (outside[0] - inside[0])
                               : (inside[1] - last[1]) / (inside[0] - last[0]);
      const double secant = slope > 0 ? inside[0] + (target_ - inside[1]) / slope : HUGE_VAL;
      if (std::abs(root / target_ - 1) < near_miss && std::abs(secant / distance - 1) < near_miss)
        return std::min(secant, room(side));
      if (root < target_) from = std::move(fit);
      const double gap = outside[0] - inside[0];
      distance = std::isinf(gap) ? std::min({secant, most_growth * distance, farthest})
                 : std::isinf(outside[1])
                     ? inside[0] + gap / 2
                     : std::clamp(secant, inside[0] + gap / 8, outside[0] - gap / 8);
    }
    return std::min(outside[0], room(side));
  }

  /// The others start where the linearisation at `from` would take them.
  [[nodiscard]] Fit held_at(double value, const Fit& from) const {
    const problem::Unknowns own = from.fields().unknowns();
    const Matrix& inverse = from.regression.inverse_information;
    const double change = own.maps[k_].parameter(value) - own.parameters[k_];
    const double linear_change_of_own = (value - own.values()[k_]) / own.slopes()[k_];
    Vector step =
        inverse.col(k_) / inverse(k_, k_) * (std::abs(change) < 1 ? change : linear_change_of_own);
    if (!step.allFinite()) step.setZero();
    for (int j = 0; j < own.size(); ++j) {
      if (std::abs(step[j]) > 1)
        step[j] = own.maps[j].after_linear_step(own.parameters[j], step[j]) - own.parameters[j];
    }
    step[k_] = change;
    patches::PatchSolver solver(line_, record_, {});
    solver.move(from.solution, step);
    ReducedFitOptions options{goal_, goal_, 1};
    options.negligible_step = 0.5;
    options.most_rounds = 30;
    options.held = k_;
    return fit_reduced(line_.problem, solver, options, record_);
  }

  /// Infinite where the physics has no solution.
  double root_of_rise(const Fit& fit) {
    const Regression& held = fit.regression;
    if (fit.solution.stop == forward::Stop::failed ||
        held.squares.size() != regression_.squares.size())
      return HUGE_VAL;
    const double rise = regression_.weights.dot(held.squares - regression_.squares);
    if (rise < -clearly_better && held.deviance < regression_.deviance - clearly_better)
      better = fit.unknowns();
    const double unfinished = fit.converged() ? std::min(held.step_length, 1.0) : 0;
    const double widening = variance_ / regression_.inverse_information(k_, k_);
    return std::sqrt(std::max(rise - unfinished * unfinished, 0.0) / widening);
  }

  using Regression = statistics::Regression;

  const patches::Line& line_;
  double goal_;
  const Fit& best_;
  int k_;
  forward::Record& record_;
  const Regression& regression_ = best_.regression;
  const problem::Unknowns unknowns_ = best_.fields().unknowns();
  const problem::UnknownMap map_ = unknowns_.maps[k_];
  const double value_ = map_.value(unknowns_.parameters[k_]);
  const double variance_ = regression_.covariance(k_, k_);
  const double target_ = regression_.quantile(Vector::Unit(regression_.field_effects.size(), k_));
  const double half_width_ =
      target_ * std::sqrt(variance_) * std::abs(map_.slope(unknowns_.parameters[k_]));
  Fit::Profile profile_;
};

}  // namespace

std::optional<std::vector<double>> add_profiles(const patches::Line& line, double goal, Fit& fit,
                                                forward::Record& record) {
  const statistics::Regression& regression = fit.regression;
  if (!fit.converged() || !regression.noise_known || !regression.misfit.empty()) return {};
  const double budget = record.work() + patches::PatchSolver::usual_budget;
  std::map<int, Fit::Profile> profiles;
  for (int k = 0; k < fit.fields().unknowns().size() && record.work() < budget; ++k) {
    if (!regression.determines(k) || !(regression.covariance(k, k) > 0)) continue;
    Profiler profiler(line, goal, fit, k, record);
    if (!profiler.may_be_curved()) continue;
    if (const auto profile = profiler.run()) profiles[k] = *profile;
    if (profiler.better) return profiler.better;
  }
  if (!record.interrupted()) fit.profiles = std::move(profiles);
  return {};
}

}  // namespace jetpinn::estimate

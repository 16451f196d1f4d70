#include "estimate/profile.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/neighbourhood.hpp"
#include "estimate/reduced_fit.hpp"

namespace jetpinn::estimate {
namespace {

using statistics::Path;

/// Over an interval that changes no parameter and no field by more than this, the model is linear.
constexpr double linear_change = 0.1;
constexpr double linear_effect = 0.05;
/// An end within this share of the quadratic one is not worth reporting. One within the second of
/// its target is interpolated.
constexpr double negligible_shift = 0.05;
constexpr double near_miss = 0.15;
constexpr int most_trials = 16;
constexpr double most_growth = 8;
/// An end that lies beyond so many of the quadratic half widths counts as open.
constexpr double most_half_widths = 1e3;
/// Fewer experiments than this are too few for the rest to be quadratic.
constexpr int many_experiments = 6;

/// One unknown's quadratic interval.
struct Quadratic {
  Quadratic(const Fit& best, int number) : unknown(number) {
    const statistics::Regression& regression = best.regression;
    const problem::Unknowns unknowns = best.fields().unknowns();
    const double error = std::sqrt(regression.covariance(unknown, unknown));
    bounds = unknowns.maps[unknown].bounds;
    value = unknowns.maps[unknown].value(unknowns.parameters[unknown]);
    quantile = regression.quantile(Vector::Unit(regression.field_effects.size(), unknown));
    widening = error * error / regression.inverse_information(unknown, unknown);
    half_width =
        quantile * error * std::abs(unknowns.maps[unknown].slope(unknowns.parameters[unknown]));
    const Vector change = regression.covariance.col(unknown).cwiseAbs() * quantile / error;
    may_be_off = change.cwiseProduct(regression.field_effects).maxCoeff() > linear_effect;
    for (int j = 0; j < unknowns.size(); ++j)
      may_be_off |= !unknowns.maps[j].is_free() && change[j] > linear_change;
  }

  [[nodiscard]] double room(double side) const {
    return side < 0 ? value - bounds.lower : bounds.upper - value;
  }

  int unknown;
  Bounds bounds;
  double value = 0;
  double quantile = 0;
  /// By how much correlation and the solver's error widen the variance.
  double widening = 1;
  double half_width = 0;
  bool may_be_off = false;
};

/// What the profile shows to one side.
struct End {
  double distance = 0;
  std::vector<std::array<double, 2>> points{};
  /// The neighbourhood's unknowns at a clearly better fit.
  std::optional<std::vector<double>> better{};
};

/// ζ(θ) = √((D(θ) − D(θ̂))/c), where D is the deviance at the best fit's noise levels, minimised
/// over the other unknowns, and c the widening. For a linear model ζ is the distance in standard
/// errors, so an end lies where it is Student's t. Newton's method finds it, within a bracket.
class Profiler {
 public:
  Profiler(const Neighbourhood& around, const Quadratic& quadratic, double side,
           forward::Record& record)
      : around_(around), quadratic_(quadratic), side_(side), record_(record) {
    frame_.held = k_;
  }

  End run() {
    end_.distance = room_ < negligible_shift * quadratic_.half_width ? room_ : reach();
    return std::move(end_);
  }

 private:
  struct Trial {
    double distance = 0;
    /// ζ and its slope. Where the fit has not settled, ζ is an upper bound.
    double root = 0;
    double slope = 0;
  };

  double reach() {
    constexpr double short_of_bound = 0.999;
    constexpr double narrow_bracket = 0.02;
    const double target = quadratic_.quantile;
    const double farthest =
        std::min(short_of_bound * room_, most_half_widths * quadratic_.half_width);
    Fit from = around_.centre;
    double inside = 0;
    Trial outside{HUGE_VAL, HUGE_VAL};
    // A fit that began far away may have missed the valley, and so is not the last word.
    bool is_confirmed = false;
    // Towards a bound, as far as the interval of the logarithm reaches.
    double distance =
        around_.centre.regression.steps.is_linear(k_, Path::logarithmic) || std::isinf(room_)
            ? std::min(quadratic_.half_width, farthest)
            : -room_ * std::expm1(-std::min(quadratic_.half_width / room_, 2.0));
    for (int count = 0; count < most_trials && !end_.better && !record_.interrupted(); ++count) {
      Fit fit = held_at(quadratic_.value + side_ * distance, from);
      const Trial trial = judge(distance, fit);
      if (trial.root < target && distance >= farthest) return room_;
      double next = trial.slope > 0 ? distance + (target - trial.root) / trial.slope : HUGE_VAL;
      if (fit.converged() && std::abs(trial.root / target - 1) < near_miss &&
          std::abs(next / distance - 1) < near_miss)
        return std::min(next, room_);
      if (trial.root < target) {
        if (distance >= outside.distance) outside = {HUGE_VAL, HUGE_VAL};
        inside = distance;
        from = std::move(fit);
      } else {
        is_confirmed = fit.converged() ? distance - inside < near_miss * distance
                                       : distance - inside < narrow_bracket * distance;
        outside = trial;
      }
      const double gap = outside.distance - inside;
      if (std::isinf(gap)) {
        next = std::min({next, most_growth * distance, farthest});
      } else if (is_confirmed && gap < narrow_bracket * outside.distance) {
        break;
      } else if (!is_confirmed && trial.root < target && next >= outside.distance &&
                 gap < outside.distance / 2) {
        next = outside.distance;
      } else if (!(next > inside && next < outside.distance) || std::isinf(trial.root)) {
        next = inside + gap / 2;
      }
      distance = next;
    }
    return std::min(outside.distance, room_);
  }

  /// The others start where the linearisation at `from` would take them: as logarithms, unless that
  /// has one of them press on its bound.
  [[nodiscard]] Fit held_at(double value, const Fit& from) const {
    constexpr double far = 1;
    const problem::Unknowns own = from.fields().unknowns();
    const statistics::BoundedStep& steps = from.regression.steps;
    const double change = own.maps[k_].parameter(value) - own.parameters[k_];
    Path path = Path::logarithmic;
    Vector step;
    if (!steps.is_linear(k_, path) && std::abs(change) < 2 * far)
      step = steps.through(k_, change, path);
    if (step.size() == 0 || !(steps.length_of(step) < std::max(far, 1.5 * std::abs(change)))) {
      path = Path::linear;
      step = steps.through(k_, (value - own.values()[k_]) / own.slopes()[k_], path);
    }
    step = step.allFinite() ? from.parameter_step(step, path) : Vector::Zero(step.size());
    step[k_] = change;
    const Physics& physics = around_.physics;
    const std::unique_ptr<forward::Solver> solver = physics.solver(record_);
    solver->move(from.solution, step);
    ReducedFitOptions options{physics.goals.search, physics.goals.search, 1};
    options.negligible_step = 0.5;
    options.most_rounds = 30;
    options.frame = &frame_;
    return fit_reduced(physics.problem, *solver, options, record_);
  }

  /// ζ is infinite where the physics has no solution.
  Trial judge(double distance, const Fit& fit) {
    constexpr double most_unfinished = 0.25;
    if (fit.solution.stop == forward::Stop::failed) return {distance, HUGE_VAL};
    const statistics::BoundedStep& steps = fit.regression.steps;
    const double rise = fit.regression.deviance - around_.centre.regression.deviance;
    if (rise < -clearly_better) end_.better = fit.unknowns();
    const double unfinished = steps.fall_of(steps.step());
    const bool trusts_step = unfinished <= most_unfinished;
    const double root = std::sqrt(std::max(rise - std::min(unfinished, most_unfinished), 0.0) /
                                  quadratic_.widening);
    if (fit.converged()) end_.points.push_back({quadratic_.value + side_ * distance, side_ * root});
    const double half_slope =
        (trusts_step ? steps.gradient_after(steps.step()) : fit.regression.gradient)[k_] /
        fit.fields().unknowns().slopes()[k_];
    return {distance, root, side_ * half_slope / (root * quadratic_.widening)};
  }

  const Neighbourhood& around_;
  const Quadratic& quadratic_;
  double side_;
  forward::Record& record_;
  const int k_ = static_cast<int>(std::ranges::find(around_.unknowns, quadratic_.unknown) -
                                  around_.unknowns.begin());
  const double room_ = quadratic_.room(side_);
  statistics::Frame frame_ = around_.frame;
  End end_;
};

/// Nothing where the quadratic interval holds.
std::optional<Fit::Profile> profile_of(const Quadratic& quadratic, const End& below,
                                       const End& above) {
  const auto holds = [&](double side, double distance) {
    const double expected = std::min(quadratic.half_width, quadratic.room(side));
    return std::abs(distance - expected) <= negligible_shift * expected;
  };
  if (holds(-1, below.distance) && holds(1, above.distance)) return std::nullopt;
  Fit::Profile profile{{std::max(quadratic.value - below.distance, quadratic.bounds.lower),
                        std::min(quadratic.value + above.distance, quadratic.bounds.upper)},
                       below.points};
  profile.points.push_back({quadratic.value, 0});
  profile.points.insert(profile.points.end(), above.points.begin(), above.points.end());
  std::ranges::sort(profile.points);
  return profile;
}

class Profiles {
 public:
  Profiles(const Physics& physics, const Fit& best, forward::Record& record)
      : physics_(physics), best_(best), record_(record) {}

  /// Those of unknowns that belong to single experiments, or those of the rest.
  void add(const std::vector<Quadratic>& all, const std::vector<int>& members) {
    constexpr std::size_t at_once = 32;
    if (all.empty()) return;
    const bool is_local = !members.empty();
    const std::shared_ptr<const Neighbourhood> whole =
        is_local ? nullptr : std::make_shared<Neighbourhood>(physics_, best_);
    const std::unique_ptr<Physics> part = is_local ? physics_.part(members.front()) : nullptr;
    const Physics& solved = is_local ? *part : physics_;
    const std::size_t stride = solved.is_serial() ? at_once : 1;
    for (std::size_t first = 0; first < all.size() && !better; first += stride) {
      if (record_.work() > budget_) {
        untried += static_cast<int>(all.size() - first);
        return;
      }
      std::vector<End> ends(2 * std::min(stride, all.size() - first));
      std::vector<std::vector<int>> numbers(ends.size());
      for_each_fit(solved, static_cast<int>(ends.size()), best_, record_,
                   [&](int job, forward::Record& own) {
                     const std::size_t i = first + job / 2;
                     const auto around = is_local ? std::make_shared<const Neighbourhood>(
                                                        physics_, best_, members[i])
                                                  : whole;
                     ends[job] = Profiler(*around, all[i], job % 2 == 0 ? -1 : 1, own).run();
                     numbers[job] = around->unknowns;
                   });
      for (std::size_t job = 0; job < ends.size() && !better; ++job) {
        if (ends[job].better) lead_to(numbers[job], *ends[job].better);
        if (job % 2 == 0) continue;
        const Quadratic& quadratic = all[first + job / 2];
        if (const auto profile = profile_of(quadratic, ends[job - 1], ends[job])) {
          found[quadratic.unknown] = {profile->interval, profile->points, is_local};
        }
      }
    }
  }

  std::map<int, Fit::Profile> found;
  std::optional<std::vector<double>> better;
  int untried = 0;

 private:
  void lead_to(const std::vector<int>& numbers, const std::vector<double>& values) {
    std::vector<double> all = best_.unknowns();
    for (std::size_t k = 0; k < numbers.size(); ++k) all[numbers[k]] = values[k];
    better = problem::starts_from(physics_.problem, problem::Unknowns::at(physics_.problem, all));
  }

  const Physics& physics_;
  const Fit& best_;
  forward::Record& record_;
  const double budget_ = record_.work() + physics_.budget;
};

}  // namespace

std::optional<std::vector<double>> add_profiles(const Physics& physics, Fit& fit,
                                                forward::Record& record) {
  const statistics::Regression& regression = fit.regression;
  if (!fit.converged() || !regression.noise_known || !regression.misfit.empty()) return {};
  const std::vector<int> readers = sole_readers(fit);
  const bool has_many =
      std::ranges::any_of(readers, [](int member) { return member + 1 >= many_experiments; });
  std::vector<Quadratic> shared;
  std::vector<Quadratic> own;
  std::vector<int> members;
  for (int k = 0; k < static_cast<int>(readers.size()); ++k) {
    if (!regression.determines(k) || !(regression.covariance(k, k) > 0)) continue;
    const Quadratic quadratic(fit, k);
    if (!quadratic.may_be_off) continue;
    const bool is_own = has_many && readers[k] >= 0;
    (is_own ? own : shared).push_back(quadratic);
    if (is_own) members.push_back(readers[k]);
  }
  Profiles profiles(physics, fit, record);
  profiles.add(own, members);
  profiles.add(shared, {});
  if (profiles.better || record.interrupted()) return profiles.better;
  fit.profiles = std::move(profiles.found);
  fit.unprofiled = profiles.untried;
  return {};
}

}  // namespace jetpinn::estimate

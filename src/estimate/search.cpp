#include "estimate/search.hpp"

#include <algorithm>

#include "estimate/candidates.hpp"
#include "estimate/grid_start.hpp"
#include "estimate/neighbourhood.hpp"
#include "estimate/profile.hpp"
#include "estimate/reduced_fit.hpp"
#include "problem/terms.hpp"

namespace jetpinn::estimate {
namespace {

/// A fit whose solver's error is above this is no evidence.
constexpr double credible_error = 1e-2;
constexpr int fewest_starts = 3;
constexpr int most_starts = 13;
/// Of these, so many may come from an all-at-once fit.
constexpr int most_leads = 4;
/// The search looks at its results after so many, whatever the threads, so that those do not
/// matter.
constexpr int starts_at_once = 2;
/// How often a profile or one experiment may show the way to a better fit.
constexpr int most_escapes = 3;
/// A fit that misses the stated noise so clearly may be a local minimum.
constexpr double doubtful_p_value = 1e-3;
/// With so many degrees of freedom, residuals that look like noise leave another optimum nothing to
/// gain.
constexpr double telling_freedom = 30;

/// In standard errors.
constexpr double hidden_error_length = 0.05;

ReducedFitOptions fit_options(double goal) {
  ReducedFitOptions options{goal, goal, credible_error};
  options.records_steps = true;
  // The last steps are cheap, and make every printed digit right.
  options.polished_step = 1e-3;
  return options;
}

class Search {
 public:
  Search(const Physics& physics, int starts, double tolerance, forward::Record& record,
         const std::shared_ptr<const forward::Approximation>& earlier)
      : physics_(physics),
        starts_(starts),
        tolerance_(tolerance),
        record_(record),
        earlier_(earlier) {}

  std::vector<Fit> run() {
    if (earlier_) attempt({"earlier solution", {first_, earlier_}});
    if (!earlier_ || (!declared_.empty() && wants_another())) attempt({"declared", {declared_}});
    while (!declared_.empty() && wants_another()) attempt_together(next_starts());
    if (has_readings_ && !declared_.empty()) {
      make_last_attempts();
      if (starts_ == 0) look_along_valley(Fit(candidates_.best()));
    }
    std::vector<Fit> fits = candidates_.ranked();
    for (int escapes = 0; has_readings_ && escapes <= most_escapes; ++escapes) {
      auto better = starts_ == 1 ? std::nullopt : search_each_part(physics_, fits.front(), record_);
      const char* origin = better ? "each experiment" : "profile";
      if (!better && !is_inconclusive(fits.front()))
        better = add_profiles(physics_, fits.front(), record_);
      if (!better) break;
      attempt({origin, {*better}});
      fits = candidates_.ranked();
      if (escapes == most_escapes)
        fits.front().failure = "A better fit lies near the best one that settled.";
    }
    if (is_inconclusive(fits.front())) {
      fits.front().failure =
          "The best fit found leaves much of the readings unexplained, and other starts ended "
          "elsewhere, so it may be a local minimum. Try other starts or more, or check the model.";
    }
    const bool is_noisy =
        has_readings_ && fits.front().regression.error_length < hidden_error_length;
    const double goal = is_noisy ? physics_.goals.noisy_answer : physics_.goals.answer;
    if (goal_ > goal && fits.front().converged() && !record_.interrupted())
      fits.front() = refit(physics_, fits.front(), goal, record_);
    return fits;
  }

 private:
  struct Attempt {
    const char* origin;
    Physics::Start start;
    bool follows_lead = false;
  };

  [[nodiscard]] bool is_doubtful() const {
    const Fit& best = candidates_.best();
    return !best.converged() || is_poor(best) || best.regression.systematic ||
           best.regression.leaves_signal || !best.regression.misfit.empty() ||
           best.regression.p_value.value_or(1) < doubtful_p_value;
  }

  [[nodiscard]] bool starts_disagree() const {
    return candidates_.has_local_minimum() || 2 * candidates_.agreement() < attempts_;
  }

  [[nodiscard]] bool is_inconclusive(const Fit& best) const {
    return best.converged() && best.regression.misfit.empty() && best.regression.leaves_signal &&
           starts_disagree();
  }

  void make_last_attempts() {
    if (const Fit& best = candidates_.best(); starts_ == 0 && starts_disagree() &&
                                              (best.regression.leaves_signal || is_poor(best)) &&
                                              best.solution.stop != forward::Stop::failed) {
      if (const auto start = grid_start(physics_, best, record_)) attempt({"grid", {*start}});
    }
    // Starts may have been left crawling. The best goes on, and unless that does well, the first.
    if (const Fit& best = candidates_.best(); is_unfinished(best) && is_poor(best)) go_on(best);
    if (const Fit& best = candidates_.best();
        unfinished_ && (!best.converged() || is_poor(best) || best.regression.leaves_signal))
      go_on(*unfinished_);
  }

  static bool is_unfinished(const Fit& fit) {
    return !fit.converged() && fit.solution.error < credible_error;
  }

  void go_on(const Fit& fit) {
    if (!record_.interrupted())
      enter({"continued", {fit.unknowns()}}, refit(physics_, fit, goal_, record_));
  }

  /// A twin of the best fit, as when two rates trade places, lies along the valley of its least
  /// certain unknown. A fit starts on either side, unless the first step there leads back.
  void look_along_valley(const Fit& best) {
    // In the parameter.
    constexpr double distance = 0.7;
    constexpr double least_std_error = 0.01;
    const statistics::Regression& regression = best.regression;
    if (!best.converged() || regression.null_space.cols() > 0 || best.fields().free_modes() > 0)
      return;
    Index k = 0;
    const double variance = regression.inverse_information.diagonal().maxCoeff(&k);
    if (!(variance > least_std_error * least_std_error && variance < distance * distance)) return;
    for (const double side : {-distance, distance}) {
      if (record_.interrupted()) return;
      const std::unique_ptr<forward::Solver> solver = physics_.solver(record_);
      solver->move(best.solution, side / variance * regression.inverse_information.col(k));
      const Fit there = statistics::linearized_fit(problem_, solver->solve(goal_));
      if (there.converged() && there.regression.step()[k] / side > -0.5)
        attempt({"valley", {problem::starts_from(problem_, there.fields().unknowns())}});
    }
  }

  [[nodiscard]] bool wants_another() const {
    if (record_.interrupted()) return false;
    if (starts_ > 0) return attempts_ < starts_;
    if (attempts_ >= most_starts || record_.work() > physics_.budget) return false;
    const Fit& best = candidates_.best();
    if (!best.converged()) return true;
    if (!has_readings_) return best.solution.violation > tolerance_;
    // An earlier solution has had its own starts.
    if (attempts_ < fewest_starts - (earlier_ ? 1 : 0)) return true;
    const int agreement = candidates_.agreement();
    if (!is_doubtful()) return agreement < 2 && best.regression.freedom < telling_freedom;
    // By Good and Turing, a new optimum is about as likely as those that one start alone has found.
    if (is_poor(best) || is_inconclusive(best)) return true;
    if (candidates_.lone_results() == 0) return false;
    return agreement < fewest_starts || 2 * agreement < attempts_;
  }

  std::vector<Attempt> next_starts() {
    const int count = starts_ > 0 ? std::min(starts_at_once, starts_ - attempts_) : starts_at_once;
    std::vector<Attempt> next;
    if (has_readings_ && leads_ < most_leads && is_doubtful()) {
      next.push_back({"all at once",
                      {leads_++ == 0 ? declared_ : scattered(problem_, declared_, turn_ - 1)},
                      true});
    }
    while (static_cast<int>(next.size()) < count)
      next.push_back({"scattered", {scattered(problem_, declared_, turn_++)}});
    return next;
  }

  /// A start ends where it joins a known optimum, or falls too slowly ever to rival it; with none
  /// known, where it crawls along at a poor fit.
  [[nodiscard]] ReducedFitOptions start_options() const {
    constexpr std::size_t rounds_seen = 8;
    constexpr double horizon = 10;
    constexpr double joining_std_errors = 0.5;
    constexpr double crawling = 0.9;
    ReducedFitOptions options = fit_options(goal_);
    if (!has_readings_) return options;
    if (candidates_.empty() || !candidates_.best().converged()) {
      options.is_futile = [seen = std::vector<double>()](const Fit& fit) mutable {
        seen.push_back(fit.regression.unexplained);
        return seen.size() > 3 * rounds_seen && is_poor(fit) &&
               seen.back() > crawling * seen[seen.size() - 1 - rounds_seen];
      };
      return options;
    }
    const double best = candidates_.best().regression.deviance;
    options.polished_step = HUGE_VAL;
    options.has_arrived = [this, best](const Fit& fit) {
      return fit.regression.step_length < 2 * joining_std_errors &&
             fit.regression.deviance > best - equally_good / 2 &&
             candidates_.is_known(fit.unknowns(), joining_std_errors, 0);
    };
    options.is_futile = [best, seen = std::vector<double>()](const Fit& fit) mutable {
      seen.push_back(fit.regression.deviance);
      if (seen.size() <= rounds_seen) return false;
      const double fall = seen[seen.size() - 1 - rounds_seen] - seen.back();
      return seen.back() - horizon * std::max(fall, 0.0) > best + about_as_good;
    };
    return options;
  }

  /// Nothing if there is no lead to follow.
  std::optional<Fit> fit_from(Attempt& attempt, forward::Record& record) const {
    if (!candidates_.empty()) attempt.start.rival = &candidates_.best().fields();
    const std::unique_ptr<forward::Solver> solver = attempt.follows_lead
                                                        ? physics_.lead(attempt.start, record)
                                                        : physics_.solver(attempt.start, record);
    if (!solver) return std::nullopt;
    return fit_reduced(problem_, *solver, start_options(), record);
  }

  void enter(const Attempt& attempt, std::optional<Fit> fit) {
    if (!fit) return;
    if (attempts_++ == 0 && is_unfinished(*fit)) unfinished_ = fit;
    candidates_.add(std::move(*fit), attempt.start.unknowns, attempt.origin);
  }

  void attempt(Attempt attempt) { enter(attempt, fit_from(attempt, record_)); }

  void attempt_together(std::vector<Attempt> attempts) {
    std::vector<std::optional<Fit>> fits(attempts.size());
    for_each_fit(physics_, static_cast<int>(fits.size()), candidates_.best(), record_,
                 [&](int i, forward::Record& own) { fits[i] = fit_from(attempts[i], own); });
    for (std::size_t i = 0; i < fits.size(); ++i) enter(attempts[i], std::move(fits[i]));
  }

  const Physics& physics_;
  int starts_;
  double tolerance_;
  forward::Record& record_;
  const std::shared_ptr<const forward::Approximation>& earlier_;
  const Problem& problem_ = physics_.problem;
  const std::vector<double> declared_ = problem::starts(problem_);
  const std::vector<double> first_ =
      earlier_ ? problem::starts_from(problem_, earlier_->unknowns()) : declared_;
  const bool has_readings_ = problem::has_readings(problem_);
  const double goal_ = declared_.empty() ? physics_.goals.answer : physics_.goals.search;
  Candidates candidates_{problem_, first_, credible_error, record_};
  std::optional<Fit> unfinished_;
  int attempts_ = 0;
  int leads_ = 0;
  int turn_ = 0;
};

}  // namespace

std::vector<Fit> search(const Physics& physics, int starts, double tolerance,
                        forward::Record& record,
                        const std::shared_ptr<const forward::Approximation>& earlier) {
  return Search(physics, starts, tolerance, record, earlier).run();
}

Fit refit(const Physics& physics, const Fit& fit, double goal, forward::Record& record) {
  const std::unique_ptr<forward::Solver> solver = physics.solver(record);
  solver->move(fit.solution, Vector::Zero(fit.fields().directions()));
  ReducedFitOptions options = fit_options(goal);
  // A fit that has stalled would only stall again.
  if (fit.converged())
    options.negligible_step = std::max(options.negligible_step, 1.1 * fit.regression.step_length);
  Fit finer = fit_reduced(physics.problem, *solver, options, record);
  finer.unprofiled = fit.unprofiled;
  if (!fit.profiles.empty() && fit.distances_to(finer.unknowns()).maxCoeff() > 1) {
    finer.unprofiled += static_cast<int>(fit.profiles.size());
  } else {
    finer.profiles = fit.profiles;
  }
  return finer;
}

}  // namespace jetpinn::estimate

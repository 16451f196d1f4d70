#include "estimate/patch_search.hpp"

#include <algorithm>

#include "estimate/all_at_once.hpp"
#include "estimate/candidates.hpp"
#include "estimate/profile.hpp"
#include "estimate/reduced_fit.hpp"
#include "problem/terms.hpp"

namespace jetpinn::estimate {
namespace {

using patches::PatchSolver;

/// Enough to tell optima apart, at about a third of the work.
constexpr double search_goal = 1e-6;
/// A fit whose solver's error is above this is no evidence.
constexpr double credible_error = 1e-2;
constexpr int fewest_starts = 3;
constexpr int most_starts = 12;
/// Of these, so many may come from an all-at-once fit.
constexpr int most_leads = 4;
/// How often a profile may show the way to a better fit.
constexpr int most_escapes = 3;
/// A fit that misses the stated noise so clearly may be a local minimum.
constexpr double doubtful_p_value = 1e-3;
/// With so many degrees of freedom, residuals that look like noise leave another optimum nothing to gain.
constexpr double telling_freedom = 30;
/// A scattered start may take this many times the work of the best fit's solve, or so much.
constexpr double budget_growth = 30;
constexpr double least_budget = 1e9;

ReducedFitOptions fit_options(double goal) {
  ReducedFitOptions options{goal, goal, credible_error};
  options.records_steps = true;
  // The answer's last steps are cheap, and make every printed digit right.
  if (goal < search_goal) options.negligible_step = 1e-3;
  return options;
}

class PatchSearch {
 public:
  PatchSearch(const patches::Line& line, const Options& options, forward::Record& record,
              const std::shared_ptr<const forward::Approximation>& earlier)
      : line_(line),
        options_(options),
        record_(record),
        earlier_(earlier),
        candidates_(problem_,
                    earlier ? problem::starts_from(problem_, earlier->unknowns()) : declared_,
                    credible_error, record) {}

  std::vector<Fit> run() {
    if (earlier_) {
      const std::vector<double> start = problem::starts_from(problem_, earlier_->unknowns());
      attempt("earlier solution", start, {{}, patches::guess_from(line_.system, earlier_)});
    }
    if (!earlier_ || (!declared_.empty() && wants_another())) attempt("declared", declared_, {});
    int turn = 0;
    for (int leads = 0; !declared_.empty() && wants_another();) {
      if (has_readings_ && leads < most_leads && leads <= turn && is_doubtful()) {
        follow_lead(leads++ == 0 ? declared_ : scattered(problem_, declared_, turn));
      } else {
        attempt("scattered", scattered(problem_, declared_, turn++), {});
      }
    }
    std::vector<Fit> fits = candidates_.ranked();
    for (int escapes = 0; has_readings_ && escapes <= most_escapes; ++escapes) {
      const auto better = add_profiles(line_, goal_, fits.front(), record_);
      if (!better) break;
      attempt("profile", *better, {});
      fits = candidates_.ranked();
      if (escapes == most_escapes)
        fits.front().failure = "A better fit lies near the best one that settled.";
    }
    if (goal_ > working_goal && fits.front().converged() && !record_.interrupted())
      fits.front() = refit_on_patches(line_, fits.front(), working_goal, record_);
    return fits;
  }

 private:
  [[nodiscard]] bool is_doubtful() const {
    const Fit& best = candidates_.best();
    return !best.converged() || is_poor(best) || best.regression.systematic ||
           !best.regression.misfit.empty() ||
           best.regression.p_value.value_or(1) < doubtful_p_value;
  }

  [[nodiscard]] bool wants_another() const {
    if (record_.interrupted()) return false;
    if (options_.starts > 0) return attempts_ < options_.starts;
    if (attempts_ >= most_starts || record_.work() > PatchSolver::usual_budget) return false;
    const Fit& best = candidates_.best();
    if (!best.converged()) return true;
    if (!has_readings_) return best.solution.violation > options_.tolerance;
    // An earlier solution has had its own starts.
    if (attempts_ < fewest_starts - (earlier_ ? 1 : 0)) return true;
    const int agreement = candidates_.agreement();
    if (!is_doubtful()) return agreement < 2 && best.regression.freedom < telling_freedom;
    return is_poor(best) || agreement < fewest_starts || 2 * agreement < attempts_;
  }

  /// A later start ends where it joins a known optimum, or falls too slowly ever to rival it.
  [[nodiscard]] ReducedFitOptions later_fit_options() const {
    constexpr std::size_t rounds_seen = 8;
    constexpr double horizon = 10;
    constexpr double joining_std_errors = 0.3;
    ReducedFitOptions options = fit_options(goal_);
    if (candidates_.empty() || !has_readings_ || !candidates_.best().converged()) return options;
    const double best = candidates_.best().regression.deviance;
    options.has_arrived = [this, best](const Fit& fit) {
      return fit.regression.step_length < joining_std_errors && fit.regression.deviance > best &&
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

  [[nodiscard]] const patches::PatchFields& best_fields() const {
    return dynamic_cast<const patches::PatchFields&>(candidates_.best().fields());
  }

  void attempt(const char* origin, const std::vector<double>& start, PatchSolver::Start from) {
    from.unknowns = problem::Unknowns::at(problem_, start);
    if (attempts_++ > 0)
      from.budget =
          std::clamp(budget_growth * best_fields().restart.work, least_budget, from.budget);
    PatchSolver solver(line_, record_, std::move(from));
    candidates_.add(fit_reduced(problem_, solver, later_fit_options(), record_), start, origin);
  }

  void follow_lead(const std::vector<double>& start) {
    const std::optional<Lead> lead = fit_all_at_once(line_, start, best_fields().sizes, record_);
    if (!lead) return;
    PatchSolver::Start from{{}, lead->guess};
    // Where the readings have to fix the initial state too, no march from it would stay near them.
    if (!line_.system.has_just_initial_values()) from.shooting_shares = lead->shares;
    attempt("all at once", problem::starts_from(problem_, lead->unknowns), std::move(from));
  }

  const patches::Line& line_;
  const Options& options_;
  forward::Record& record_;
  const std::shared_ptr<const forward::Approximation>& earlier_;
  const Problem& problem_ = line_.problem;
  const std::vector<double> declared_ = problem::starts(problem_);
  const bool has_readings_ = problem::has_readings(problem_);
  const double goal_ = declared_.empty() ? working_goal : search_goal;
  Candidates candidates_;
  int attempts_ = 0;
};

}  // namespace

std::vector<Fit> search_with_patches(const patches::Line& line, const Options& options,
                                     forward::Record& record,
                                     const std::shared_ptr<const forward::Approximation>& earlier) {
  return PatchSearch(line, options, record, earlier).run();
}

Fit refit_on_patches(const patches::Line& line, const Fit& fit, double goal,
                     forward::Record& record) {
  PatchSolver solver(line, record, {});
  solver.move(fit.solution, Vector::Zero(fit.fields().directions()));
  Fit refit = fit_reduced(line.problem, solver, fit_options(goal), record);
  refit.profiles = fit.profiles;
  return refit;
}

}  // namespace jetpinn::estimate

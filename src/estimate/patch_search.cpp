#include "estimate/patch_search.hpp"

#include <algorithm>

#include "estimate/candidates.hpp"
#include "estimate/reduced_fit.hpp"
#include "problem/terms.hpp"
#include "training/field_scales.hpp"
#include "training/network_fields.hpp"
#include "training/training.hpp"

namespace jetpinn::estimate {
namespace {

using patches::PatchSolver;

/// Enough to tell optima apart, at about a third of the work.
constexpr double search_goal = 1e-6;
/// A fit whose solver's error is above this is no evidence.
constexpr double credible_error = 1e-2;
constexpr int fewest_starts = 3;
constexpr int most_starts = 12;
/// Of these, so many come from a network, which is not tried beyond so many fields.
constexpr int network_starts = 4;
constexpr std::size_t most_network_fields = 12;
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
                    credible_error) {}

  std::vector<Fit> run() {
    if (earlier_) {
      attempt(problem::starts_from(problem_, earlier_->unknowns()),
              patches::guess_from(line_.system, earlier_));
    }
    if (!earlier_ || (!declared_.empty() && wants_another())) attempt(declared_, {});
    int turn = 0;
    for (int from_network = 0; !declared_.empty() && wants_another();) {
      const bool networks_turn =
          attempts_ >= fewest_starts && has_readings_ && from_network < network_starts &&
          (attempts_ - fewest_starts) % 2 == 0 && problem_.fields.size() <= most_network_fields;
      if (!networks_turn) {
        attempt(scattered(problem_, declared_, turn++), {});
      } else {
        attempt_from_network(from_network++ == 0 ? declared_
                                                 : scattered(problem_, declared_, turn++));
      }
    }
    std::vector<Fit> fits = candidates_.ranked();
    if (goal_ > working_goal && fits.front().converged() && !record_.interrupted())
      fits.front() = refit_on_patches(line_, fits.front(), working_goal, record_);
    return fits;
  }

 private:
  [[nodiscard]] bool wants_another() const {
    if (record_.interrupted()) return false;
    if (options_.starts > 0) return attempts_ < options_.starts;
    if (attempts_ >= most_starts || record_.work() > PatchSolver::usual_budget) return false;
    const Fit& best = candidates_.best();
    if (!best.converged()) return true;
    if (!has_readings_) return best.solution.violation > options_.tolerance;
    // An earlier solution has had its own starts.
    return attempts_ < fewest_starts - (earlier_ ? 1 : 0) || candidates_.agreement() < 2 ||
           is_poor(best) || best.regression.systematic;
  }

  void attempt(const std::vector<double>& start, patches::Guess guess) {
    PatchSolver::Start from{problem::Unknowns::at(problem_, start), std::move(guess)};
    if (attempts_++ > 0) {
      const auto& best = dynamic_cast<const patches::PatchFields&>(candidates_.best().fields());
      from.budget = std::clamp(budget_growth * best.restart.work, least_budget, from.budget);
    }
    PatchSolver solver(line_, record_, std::move(from));
    candidates_.add(fit_reduced(problem_, solver, fit_options(goal_), record_), start);
  }

  /// With a light penalty on the physics, the fields follow the readings first, and the unknowns
  /// then follow the fields. That passes most local minima.
  void attempt_from_network(const std::vector<double>& start) {
    const Options defaults;
    training::Optimizers optimizers(problem_, defaults, record_);
    const auto model_at = [&](const std::vector<double>& values) {
      return training::initial_model(problem_, defaults, values, 0, record_.next_seed());
    };
    try {
      loss::Model model = model_at(training::balanced_unknowns(problem_, model_at(start)));
      train(optimizers, problem_, training::default_stages(),
            training::choose_sampling(problem_, model, defaults), model);
      const auto fields = std::make_shared<training::NetworkFields>(problem_.domain, model);
      attempt(problem::starts_from(problem_, fields->unknowns()),
              patches::guess_from(line_.system, fields));
    } catch (const training::UndefinedStart&) {
      ++attempts_;
    }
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
  return fit_reduced(line.problem, solver, fit_options(goal), record);
}

}  // namespace jetpinn::estimate

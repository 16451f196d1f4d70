#include "estimate/space_search.hpp"

#include <algorithm>

#include "estimate/reduced_fit.hpp"
#include "estimate/search.hpp"

namespace jetpinn::estimate {
namespace {

using space::SpaceSolver;

class SpacePhysics final : public Physics {
 public:
  SpacePhysics(const space::Space& space, double goal)
      : Physics(space.problem, {goal, goal, goal}, search_budget), space_(space) {}

  std::unique_ptr<forward::Solver> solver(const Start& start,
                                          forward::Record& record) const override {
    // A later start may take this many times the work of the best fit's solve, or so much.
    constexpr double budget_growth = 10;
    constexpr double least_budget = 2e10;
    SpaceSolver::Start own{problem::Unknowns::at(problem, start.unknowns)};
    if (start.rival != nullptr) {
      own.budget = std::clamp(budget_growth * space::cells_of(*start.rival).restart.work,
                              least_budget, SpaceSolver::usual_budget);
    }
    return std::make_unique<SpaceSolver>(space_, record, std::move(own));
  }

  std::unique_ptr<forward::Solver> solver(forward::Record& record) const override {
    return std::make_unique<SpaceSolver>(space_, record, SpaceSolver::Start());
  }

 private:
  static constexpr double search_budget = SpaceSolver::usual_budget / 4;

  const space::Space& space_;
};

}  // namespace

std::vector<statistics::Fit> search_in_space(
    const space::Space& space, const Options& options, forward::Record& record,
    const std::shared_ptr<const forward::Approximation>& earlier) {
  // A fit stops sooner, once the noise hides the solver's error.
  constexpr double goal_of_fits = 1e-6;
  constexpr double loosest_goal = 1e-2;
  const double goal = 0.9 * std::min(options.tolerance,
                                     space.problem.unknowns.empty() ? loosest_goal : goal_of_fits);
  return search(SpacePhysics(space, goal), options.starts, options.tolerance, record, earlier);
}

statistics::Fit refit_in_space(const space::Space& space, const statistics::Fit& fit, double goal,
                               double budget, forward::Record& record) {
  SpaceSolver solver(space, record, {.budget = budget});
  solver.move(fit.solution, Vector::Zero(fit.fields().directions()));
  ReducedFitOptions options{goal, goal, goal};
  options.records_steps = true;
  options.negligible_step = std::max(options.negligible_step, 1.1 * fit.regression.step_length);
  statistics::Fit finer = fit_reduced(space.problem, solver, options, record);
  finer.profiles = fit.profiles;
  finer.unprofiled = fit.unprofiled;
  return finer;
}

}  // namespace jetpinn::estimate

#include "estimate/patch_search.hpp"

#include <algorithm>

#include "estimate/all_at_once.hpp"
#include "estimate/search.hpp"
#include "patches/parts.hpp"

namespace jetpinn::estimate {
namespace {

using patches::PatchSolver;

class LinePhysics final : public Physics {
 public:
  explicit LinePhysics(const patches::Line& line)
      : Physics(line.problem,
                {search_goal, line.may_be_rough ? noisy_goal : working_goal, working_goal},
                PatchSolver::usual_budget),
        line_(line) {}

  std::unique_ptr<forward::Solver> solver(const Start& start,
                                          forward::Record& record) const override {
    PatchSolver::Start from = own_start(start);
    if (start.guess) from.guess = patches::guess_from(line_.system, start.guess);
    return patches::make_solver(line_, record, std::move(from));
  }

  std::unique_ptr<forward::Solver> solver(forward::Record& record) const override {
    return patches::make_solver(line_, record, {});
  }

  std::unique_ptr<forward::Solver> lead(Start& start, forward::Record& record) const override {
    std::vector<double> sizes(line_.system.variables(), 1);
    for (std::size_t f = 0; f < problem.fields.size() && start.rival != nullptr; ++f)
      sizes[f] = start.rival->size(static_cast<int>(f));
    const std::optional<Lead> found = fit_all_at_once(line_, start.unknowns, sizes, record);
    if (!found) return nullptr;
    start.unknowns = problem::starts_from(problem, found->unknowns);
    PatchSolver::Start from = own_start(start);
    from.guess = found->guess;
    // Where the readings have to fix the initial state too, no march from it would stay near them.
    if (!line_.system.has_just_initial_values()) from.shooting_shares = found->shares;
    return patches::make_solver(line_, record, std::move(from));
  }

  [[nodiscard]] bool is_serial() const override { return line_.parts.empty(); }

  [[nodiscard]] std::unique_ptr<Physics> part(std::size_t number) const override {
    return std::make_unique<LinePhysics>(line_.parts[number]->line);
  }

 private:
  static constexpr double search_goal = 1e-6;
  /// Too coarse for sensitivities by differences, and for the scan of a functor.
  static constexpr double noisy_goal = 1e-8;

  [[nodiscard]] PatchSolver::Start own_start(const Start& start) const {
    // A later start may take this many times the work of the best fit's solve, or so much.
    constexpr double budget_growth = 30;
    constexpr double least_budget = 1e9;
    PatchSolver::Start own{problem::Unknowns::at(problem, start.unknowns)};
    if (start.rival != nullptr)
      own.budget = std::clamp(budget_growth * patches::work_of(*start.rival), least_budget, budget);
    return own;
  }

  const patches::Line& line_;
};

}  // namespace

std::vector<statistics::Fit> search_with_patches(
    const patches::Line& line, const Options& options, forward::Record& record,
    const std::shared_ptr<const forward::Approximation>& earlier) {
  return search(LinePhysics(line), options.starts, options.tolerance, record, earlier);
}

statistics::Fit refit_on_patches(const patches::Line& line, const statistics::Fit& fit, double goal,
                                 forward::Record& record) {
  return refit(LinePhysics(line), fit, goal, record);
}

}  // namespace jetpinn::estimate

#include "jetpinn/solve.hpp"

#include <chrono>
#include <optional>

#include "estimate/listed_stages.hpp"
#include "estimate/network_search.hpp"
#include "estimate/patch_search.hpp"
#include "estimate/space_search.hpp"
#include "parallel/ranks.hpp"
#include "problem/terms.hpp"
#include "solve/plan.hpp"
#include "solve/ranks.hpp"
#include "solve/solution_state.hpp"
#include "solve/summarize.hpp"
#include "training/training.hpp"
#include "verify/network_check.hpp"
#include "verify/patch_check.hpp"
#include "verify/space_check.hpp"

namespace jetpinn {
namespace solver {
namespace {

using Fields = std::shared_ptr<const forward::Approximation>;
using verify::Evidence;

/// One problem, with what is known of it and who hears of the progress.
struct Task {
  const Problem& problem;
  const analysis::Structure& structure;
  const Options& options;
  forward::Record& record;
};

Evidence by_patches(const Task& task, const Fields& earlier) {
  const auto& [problem, structure, options, record] = task;
  if (structure.space) {
    const space::Space space{problem, *structure.space, options.tolerance, options.memory_limit};
    return verify::check_in_space(
        space, structure, estimate::search_in_space(space, options, record, earlier), record);
  }
  patches::Line line{problem, *structure.line};
  line.memory_limit = options.memory_limit;
  return verify::check_on_richer_patches(
      line, structure, estimate::search_with_patches(line, options, record, earlier),
      options.tolerance, record);
}

Evidence by_network(const Task& task) {
  const auto& [problem, structure, options, record] = task;
  training::Optimizers optimizers(problem, options, record);
  auto [fits, joint] =
      estimate::search_with_network(problem, structure, training::stages_of(options), optimizers);
  return verify::check_on_fresh_points(problem, structure, std::move(fits), joint,
                                       options.tolerance);
}

/// A solve of the same problem under default options, which starts from the answer's unknowns.
Evidence second_opinion(const Task& task, Plan::Check check, const Fields& answer) {
  Problem problem = task.problem;
  for (Term& term : problem.terms) {
    term.points = 0;
    if (!task.options.scale) term.weight = 1;
  }
  Options options;
  options.seed = task.options.seed;
  options.tolerance = task.options.tolerance;
  // In space, further starts would cost more than the network's own have.
  options.starts = check == Plan::Check::patches && task.structure.space ? 1 : task.options.starts;
  forward::Record record = task.record.for_check(answer);
  if (check == Plan::Check::patches)
    return by_patches({problem, task.structure, options, record}, answer);
  const std::vector<double> starts = problem::starts_from(problem, answer->unknowns());
  for (std::size_t k = 0; k < starts.size(); ++k) problem.unknowns[k].start = starts[k];
  return by_network({problem, task.structure, options, record});
}

/// Whether patches in space have given up for a cause that need not stop a network. If so, the plan
/// becomes the network's.
bool gives_way(const Evidence& of_patches, const Task& task, Plan& plan) {
  using Obstacle = space::CellFields::Obstacle;
  if (!task.structure.space || of_patches.fit().converged() || task.record.interrupted() ||
      task.options.method == Method::patches || task.structure.has_impulses)
    return false;
  const Obstacle obstacle = space::cells_of(of_patches.fit().fields()).obstacle;
  if (obstacle == Obstacle::none) return false;
  if (obstacle == Obstacle::lacking_condition) plan.lacking_condition = of_patches.fit().failure;
  plan = without_patches(plan);
  return true;
}

Evidence by_patches_or_else_network(Plan& plan, const Task& task) {
  const std::optional<Solution>& resume = task.options.resume;
  Evidence first = by_patches(task, resume ? resume->state().fields : nullptr);
  Plan next = plan;
  if (!gives_way(first, task, next)) return first;
  // The network has a budget of its own.
  task.record.add_work(-task.record.work());
  Evidence second =
      verify::held_against(task.problem, by_network(task), first, task.options.tolerance);
  if (next.lacking_condition.empty() && !(second.accuracy < first.accuracy)) {
    first.notes.emplace_back("The network was tried too, and did no better.");
    return first;
  }
  plan = next;
  return second;
}

/// The plan changes if patches give way.
Evidence carry_out(Plan& plan, const Task& task) {
  const auto& [problem, structure, options, record] = task;
  if (plan.estimator == Plan::Estimator::patches) return by_patches_or_else_network(plan, task);
  if (plan.check == Plan::Check::fresh_points) return by_network(task);
  const bool listed = plan.estimator == Plan::Estimator::listed_stages;
  const std::optional<Evidence> own = listed ? std::nullopt : std::optional(by_network(task));
  const Fields answer = own ? own->answer : estimate::run_listed_stages(problem, options, record);
  const auto compared = [&](Evidence check) {
    return verify::compare(problem, structure, answer, std::move(check), listed, options.tolerance);
  };
  const Evidence check = second_opinion(task, plan.check, answer);
  if (plan.check != Plan::Check::patches || !gives_way(check, task, plan)) return compared(check);
  return verify::held_against(problem,
                              own ? *own : compared(second_opinion(task, plan.check, answer)),
                              check, options.tolerance);
}

Summary solve_and_judge(const Problem& problem, const Options& options) {
  const analysis::Structure structure = analysis::analyse(problem, options.tolerance);
  Plan plan = make_plan(problem, structure, options);
  forward::Record record(problem, options);
  Evidence evidence = carry_out(plan, {problem, structure, options, record});
  if (!plan.lacking_condition.empty()) {
    evidence.notes.push_back("Patches do not apply. " + plan.lacking_condition);
    // Readings may make up for it.
    if (!problem::has_readings(problem)) evidence.shortfall = plan.lacking_condition;
  }
  return summarize(problem, structure, plan, evidence, record);
}

}  // namespace
}  // namespace solver

Summary solve(const Problem& problem, const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  Summary summary;
  parallel::together(solver::agreed_context(problem, options),
                     [&] { summary = solver::solve_and_judge(problem, options); });
  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return summary;
}

}  // namespace jetpinn

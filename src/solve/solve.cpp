#include "jetpinn/solve.hpp"

#include <chrono>
#include <optional>

#include "estimate/listed_stages.hpp"
#include "estimate/network_search.hpp"
#include "estimate/patch_search.hpp"
#include "parallel/ranks.hpp"
#include "solve/plan.hpp"
#include "solve/ranks.hpp"
#include "solve/solution_state.hpp"
#include "solve/summarize.hpp"
#include "training/training.hpp"
#include "verify/network_check.hpp"
#include "verify/patch_check.hpp"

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
  options.starts = task.options.starts;
  forward::Record record = task.record.for_check(answer);
  if (check == Plan::Check::patches)
    return by_patches({problem, task.structure, options, record}, answer);
  const std::vector<double> starts = problem::starts_from(problem, answer->unknowns());
  for (std::size_t k = 0; k < starts.size(); ++k) problem.unknowns[k].start = starts[k];
  return by_network({problem, task.structure, options, record});
}

Evidence carry_out(const Plan& plan, const Task& task) {
  const auto& [problem, structure, options, record] = task;
  if (plan.estimator == Plan::Estimator::patches)
    return by_patches(task, options.resume ? options.resume->state().fields : nullptr);
  if (plan.check == Plan::Check::fresh_points) return by_network(task);
  const bool listed = plan.estimator == Plan::Estimator::listed_stages;
  const Fields answer =
      listed ? estimate::run_listed_stages(problem, options, record) : by_network(task).answer;
  return verify::compare(problem, structure, answer, second_opinion(task, plan.check, answer),
                         listed, options.tolerance);
}

Summary solve_and_judge(const Problem& problem, const Options& options) {
  const analysis::Structure structure = analysis::analyse(problem);
  const Plan plan = make_plan(problem, structure, options);
  forward::Record record(problem, options);
  const Evidence evidence = carry_out(plan, {problem, structure, options, record});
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

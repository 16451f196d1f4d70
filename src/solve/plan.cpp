#include "solve/plan.hpp"

#include "jetpinn/error.hpp"
#include "optimize/normal_equations.hpp"
#include "patches/solver.hpp"
#include "space/coverage.hpp"
#include "training/architecture.hpp"

namespace jetpinn::solver {
namespace {

/// Options that mean nothing to patches.
bool asks_for_network(const Options& options) {
  return !options.stages.empty() || !options.networks.empty() || !options.scale ||
         options.precision != Precision::mixed || options.gradient != GradientMode::adjoint;
}

/// Why patches cannot solve it; empty if they can.
std::string obstacle_to_patches(const analysis::Structure& structure) {
  if (!structure.line && !structure.space) return structure.why_not_patches;
  return structure.seeks_function ? "its readings have to fix a whole function" : "";
}

bool patches_fit_in_memory(const Problem& problem, const analysis::LineSystem& line,
                           const Options& options) {
  constexpr double fewest_patches = 4;
  return fewest_patches * patches::bytes_per_patch(line, problem.unknowns.size()) <
         options.memory_limit;
}

/// Whether the stages may end in Gauss-Newton iterations without a count, in float64.
bool ends_in_open_gauss_newton(const Problem& problem, const Options& options) {
  constexpr Index rows_per_parameter = 4;
  const Stage last =
      options.stages.empty() ? Stage{Optimizer::gauss_newton} : options.stages.back();
  if (last.optimizer != Optimizer::gauss_newton || last.iterations > 0 || !options.scale ||
      options.precision == Precision::float32)
    return false;
  const auto size = static_cast<Index>(
      training::make_model(problem, options, problem::starts(problem), 0, 0).parameters.size());
  return optimize::NormalEquations::bytes(rows_per_parameter * size, size) <= options.memory_limit;
}

}  // namespace

Plan make_plan(const Problem& problem, const analysis::Structure& structure,
               const Options& options) {
  using Estimator = Plan::Estimator;
  using Check = Plan::Check;
  std::string obstacle = obstacle_to_patches(structure);
  space::Coverage coverage;
  if (obstacle.empty() && structure.space) {
    coverage = space::coverage_of(*structure.space, problem::starts(problem));
    obstacle = coverage.lacking + coverage.unplaced;
  }
  if (options.method == Method::patches && !obstacle.empty())
    throw InputError("patches cannot solve this problem: " + obstacle);

  const bool patches_by_default =
      options.method == Method::automatic && obstacle.empty() && !asks_for_network(options) &&
      (!structure.line || patches_fit_in_memory(problem, *structure.line, options));
  if (options.method == Method::patches || patches_by_default) {
    return {
        Estimator::patches, Check::richer_patches,
        structure.space ? "patches, checked at two degrees" : "patches, checked by richer patches"};
  }

  const bool listed = !ends_in_open_gauss_newton(problem, options);
  const Estimator estimator = listed ? Estimator::listed_stages : Estimator::network;
  const std::string network = listed ? "network under the listed stages" : "network";
  if (obstacle.empty()) return {estimator, Check::patches, network + ", checked by patches"};
  return without_patches({estimator, Check::patches, "", coverage.lacking});
}

Plan without_patches(const Plan& plan) {
  if (plan.estimator == Plan::Estimator::listed_stages) {
    return {plan.estimator, Plan::Check::default_network,
            "network under the listed stages, checked by a default network",
            plan.lacking_condition};
  }
  return {Plan::Estimator::network, Plan::Check::fresh_points, "network, checked on fresh points",
          plan.lacking_condition};
}

}  // namespace jetpinn::solver

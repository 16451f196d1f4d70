#include "solve/plan.hpp"

#include "jetpinn/error.hpp"
#include "optimize/normal_equations.hpp"
#include "patches/solver.hpp"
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
  if (!structure.line) return structure.why_not_a_line;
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
  const std::string obstacle = obstacle_to_patches(structure);
  if (options.method == Method::patches && !obstacle.empty())
    throw InputError("patches cannot solve this problem: " + obstacle);

  const bool patches_by_default = options.method == Method::automatic && obstacle.empty() &&
                                  !asks_for_network(options) &&
                                  patches_fit_in_memory(problem, *structure.line, options);
  if (options.method == Method::patches || patches_by_default)
    return {Estimator::patches, Check::richer_patches, "patches, checked by richer patches"};

  const bool listed = !ends_in_open_gauss_newton(problem, options);
  const Estimator estimator = listed ? Estimator::listed_stages : Estimator::network;
  const std::string network = listed ? "network under the listed stages" : "network";
  if (obstacle.empty()) return {estimator, Check::patches, network + ", checked by patches"};
  if (listed)
    return {estimator, Check::default_network, network + ", checked by a default network"};
  return {estimator, Check::fresh_points, network + ", checked on fresh points"};
}

}  // namespace jetpinn::solver

#include "estimate/grid_start.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/candidates.hpp"
#include "estimate/neighbourhood.hpp"
#include "problem/terms.hpp"

namespace jetpinn::estimate {
namespace {

/// In the parameter. The spacing resolves a frequency over some thirty periods.
constexpr double grid_reach = 2.4;
constexpr int grid_nodes = 256;
constexpr int nodes_at_once = 16;
/// In multiply-adds: the grid may take this much more than the search before it.
constexpr double grid_allowance = 2e9;

}  // namespace

std::optional<std::vector<double>> grid_start(const Physics& physics, const Fit& best,
                                              forward::Record& record) {
  const Problem& problem = physics.problem;
  const std::vector<double> declared = problem::starts(problem);
  const statistics::Frame frame{best.regression.levels};
  const double budget = std::min(2 * record.work() + grid_allowance, physics.budget);
  const auto count = static_cast<int>(declared.size());
  // All unknowns go outwards together, so that a spent budget has seen the nearest nodes.
  const auto node = [&](int number) {
    const int k = number % count;
    const int turn = number / count;
    const double shift = grid_reach * (turn % 2 == 0 ? turn + 1 : -turn) / grid_nodes;
    const problem::UnknownMap map{problem.unknowns[k].bounds};
    std::vector<double> values = declared;
    values[k] =
        map.is_free() ? values[k] * std::exp(shift) : map.value(map.parameter(values[k]) + shift);
    return values;
  };
  std::optional<std::vector<double>> found;
  double lowest = best.regression.weights.dot(best.regression.squares) - about_as_good;
  for (int first = 0; first < count * grid_nodes && record.work() < budget && !record.interrupted();
       first += nodes_at_once) {
    std::vector<double> promised(nodes_at_once, HUGE_VAL);
    for_each_fit(physics, nodes_at_once, best, record, [&](int i, forward::Record& own) {
      const auto solver = physics.solver({node(first + i), {}, &best.fields()}, own);
      const statistics::Regression regression =
          statistics::linearized_fit(problem, solver->solve(physics.goals.search), &frame)
              .regression;
      promised[i] = regression.deviance - regression.steps.fall_of(regression.step());
    });
    for (int i = 0; i < nodes_at_once; ++i) {
      if (!(promised[i] < lowest)) continue;
      lowest = promised[i];
      found = node(first + i);
    }
  }
  return found;
}

}  // namespace jetpinn::estimate

#include "verify/other_solutions.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "estimate/candidates.hpp"
#include "estimate/patch_search.hpp"
#include "geometry/landmarks.hpp"
#include "problem/terms.hpp"
#include "verify/distance.hpp"
#include "verify/patch_check.hpp"

namespace jetpinn::verify {

void for_each_other_solution(const patches::Line& line, const statistics::Fit& fit,
                             forward::Record& record,
                             const std::function<bool(const statistics::Fit&)>& visit) {
  constexpr double rough_goal = 1e-6;
  constexpr double different = 1e-2;
  // Each try may take this many times the answer's work, or so much.
  constexpr double budget_growth = 2;
  constexpr double least_budget = 5e6;
  const analysis::LineSystem& system = line.system;
  if (system.is_linear || system.starts_from_initial_values() || fit.fields().free_modes() > 0 ||
      !line.parts.empty())
    return;
  const auto& answer = dynamic_cast<const patches::PatchFields&>(fit.fields());
  const patches::Guess known = patches::guess_from(system, fit.solution.fields);
  const std::vector<bool> may_jump = fields_that_may_jump(system);
  const auto differs = [&](const forward::Approximation& other) {
    return distance(answer, dynamic_cast<const patches::PatchFields&>(other), may_jump) > different;
  };
  // Half a sine suits fixed ends, and a quarter or a level a free one.
  struct Bulge {
    double height, half_waves, phase;
  };
  for (const auto [height, half_waves, phase] : {Bulge{2, 1, 0},
                                                 {-2, 1, 0},
                                                 {8, 1, 0},
                                                 {-8, 1, 0},
                                                 {32, 1, 0},
                                                 {-32, 1, 0},
                                                 {2, 0.5, 0},
                                                 {-2, 0.5, 0},
                                                 {8, 0.5, 0.5},
                                                 {-8, 0.5, 0.5},
                                                 {32, 0.5, 0.5},
                                                 {2, 0, 0.5},
                                                 {-2, 0, 0.5},
                                                 {2, 2, 0}}) {
    const double wave = geometry::pi * half_waves / system.range.length();
    const auto guess = [&, height = height, phase = phase](int variable, int order, double place) {
      if (variable >= static_cast<int>(system.fields.size())) return known(variable, order, place);
      const double size = answer.restart.magnitudes[system.first_state[variable] + variable];
      return known(variable, order, place) + height * (size > 0 ? size : 1) *
                                                 std::pow(wave, order) *
                                                 std::sin(wave * (place - system.range.lower) +
                                                          geometry::pi * (phase + 0.5 * order));
    };
    patches::PatchSolver solver(line, record,
                                {answer.own_unknowns, guess, true,
                                 std::max(budget_growth * answer.restart.work, least_budget)});
    const forward::Result found = solver.solve(rough_goal);
    if (record.interrupted()) return;
    if (!found.failure.empty() || found.violation > different * different) continue;
    if (!differs(*found.fields)) continue;
    const statistics::Fit candidate = estimate::refit_on_patches(
        line, statistics::linearized_fit(line.problem, found), estimate::working_goal, record);
    // Readings tell solutions apart.
    const bool is_rival =
        !problem::has_readings(line.problem) ||
        candidate.regression.deviance < fit.regression.deviance + estimate::about_as_good;
    if (candidate.converged() && is_rival && differs(candidate.fields()) && !visit(candidate))
      return;
  }
}

std::string describe_other_solution(const Problem& problem, const patches::PatchFields& answer,
                                    const forward::Approximation& other) {
  const Points points = answer.probe_points();
  const Vector own = answer.values(problem.all_fields(), points);
  const Vector others = other.values(problem.all_fields(), points);
  const auto count = static_cast<Index>(problem.fields.size());
  Vector gaps = (own - others).cwiseAbs();
  for (Index row = 0; row < gaps.size(); ++row)
    gaps[row] /= other.size(static_cast<int>(row % count));
  Index row = 0;
  gaps.maxCoeff(&row);
  return fmt::format(
      "The solution is not unique. Another solution has {} = {:.4g} at {}, where this one has "
      "{:.4g}; "
      "a bounded prior can choose between them.",
      problem.fields[row % count].name, others[row], problem.domain.describe(points[row / count]),
      own[row]);
}

}  // namespace jetpinn::verify

#include "verify/patch_check.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "estimate/patch_search.hpp"
#include "patches/parts.hpp"
#include "problem/formula_source.hpp"
#include "verify/distance.hpp"
#include "verify/limits.hpp"
#include "verify/other_solutions.hpp"

namespace jetpinn::verify {
namespace {

using statistics::Fit;

constexpr double goal_ratio = 100;
/// Rounding leaves nothing to gain beyond this.
constexpr double finest_goal = 1e-14;

const patches::PatchFields& patches_of(const Fit& fit) {
  return dynamic_cast<const patches::PatchFields&>(fit.fields());
}

/// Gives the richer fit, with its error.
Fit refined(const patches::Line& line, Fit fit, double tolerance, forward::Record& record) {
  const std::vector<bool> may_jump = fields_that_may_jump(line.system);
  for (double goal = fit.goal / goal_ratio; goal > finest_goal / 2 && fit.converged();
       goal /= goal_ratio) {
    Fit richer = estimate::refit_on_patches(line, fit, goal, record);
    if (record.interrupted()) break;
    if (!richer.converged()) {
      fit = std::move(richer);
      break;
    }
    const double error = richer.solution.error + distance(fit.fields(), richer.fields(), may_jump);
    fit = std::move(richer);
    // A finer goal does nothing against rounding.
    const bool improvable = error > 0.1 * tolerance && error > 2 * fit.solution.error;
    if (improvable && goal / goal_ratio > finest_goal / 2) continue;
    fit.solution.error = fit.solution.uncorrected_error = error;
    break;
  }
  if (fit.solution.stop != forward::Stop::failed && !(fit.solution.error < tolerance)) {
    fit.failure = statistics::too_inaccurate(fit.solution.error, tolerance) +
                  " The problem magnifies the least error, as chaos, an instability or a "
                  "singularity does.";
  }
  return fit;
}

std::string broken_by(const analysis::Structure& structure, const Problem& problem,
                      const Fit& fit) {
  if (structure.limits.empty()) return "";
  const std::vector<patches::Piece> pieces = patches::pieces_of(fit.fields(), 0);
  Samples samples;
  for (const patches::Piece& piece : pieces)
    samples.add(*piece.patches, Samples::usual_count / static_cast<Index>(pieces.size()));
  return broken_limit(structure.limits, problem.domain, fit.fields(), samples.points,
                      fit.solution.error);
}

}  // namespace

std::vector<bool> fields_that_may_jump(const analysis::LineSystem& system) {
  const bool switches =
      std::any_of(system.equations.begin(), system.equations.end(), [](const auto& equation) {
        return problem::reads(equation.formula, Argument::Kind::smoothing) ||
               problem::is_opaque(equation.formula);
      });
  std::vector<bool> may_jump;
  may_jump.reserve(system.fields.size());
  for (std::size_t f = 0; f < system.fields.size(); ++f)
    may_jump.push_back(switches && system.orders[f] == 0);
  return may_jump;
}

Evidence check_on_richer_patches(const patches::Line& line, const analysis::Structure& structure,
                                 std::vector<Fit> fits, double tolerance, forward::Record& record) {
  const Problem& problem = line.problem;
  Fit& fit = fits.front() = refined(line, std::move(fits.front()), tolerance, record);
  if (fit.solution.stop == forward::Stop::failed && !record.interrupted())
    analysis::require_finite_coefficients(problem);
  std::vector<std::string> notes;
  if (fit.converged() && fit.solution.violation > tolerance) {
    fit.failure = fmt::format(
        "No solution was found that meets every equation and condition: {} is missed by {:.2g} of "
        "the fields' size. They may contradict one another.",
        fit.solution.violated, fit.solution.violation);
  }
  if (fit.converged()) {
    std::string broken = broken_by(structure, problem, fit);
    for_each_other_solution(line, fit, record, [&](const Fit& other) {
      Fit confirmed = refined(line, other, tolerance, record);
      if (!confirmed.converged() || !broken_by(structure, problem, confirmed).empty()) return true;
      if (broken.empty()) {
        notes.push_back(describe_other_solution(problem, patches_of(fit), confirmed.fields()));
        return false;
      }
      broken.clear();
      fit = std::move(confirmed);
      return false;
    });
    fit.failure = broken;
  }
  const double accuracy = std::max(fit.solution.error, fit.solution.violation);
  return {fit.solution.fields, std::move(fits), accuracy, "", notes};
}

}  // namespace jetpinn::verify

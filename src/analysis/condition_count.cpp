#include "analysis/condition_count.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "problem/terms.hpp"

namespace jetpinn::analysis {
namespace {

std::size_t equation_count(const Problem& problem) {
  std::size_t count = 0;
  for (const Term& term : problem.terms)
    count += term.role == Term::Role::equation ? term.formula.outputs() : 0;
  return count;
}

int conditions_needed(const Problem& problem, int axis) {
  const bool has_spare_fields = equation_count(problem) < problem.fields.size();
  const int highest = problem::highest_orders(problem)[axis];
  int needed = 0;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    // A pressure or an unknown coefficient takes no condition of its own.
    const bool follows =
        (!problem.domain.is_line() && problem::highest_order(problem, f) < highest) ||
        (!problem.fields[f].options.depends_on.empty() && has_spare_fields);
    if (!follows) needed += problem::highest_orders(problem, f)[axis];
  }
  return needed;
}

int conditions_given(const Problem& problem, int axis) {
  int count = 0;
  for (const Term& term : problem.terms) {
    if (term.role == Term::Role::mean && problem.domain.is_line()) ++count;
    if (term.role != Term::Role::condition) continue;
    for (const Region::Patch& patch : term.region.patches) {
      const auto fixed = std::count_if(patch.fixed.begin(), patch.fixed.end(),
                                       [](const auto& at) { return at.has_value(); });
      if (patch.fixed[axis] && fixed == 1) count += term.formula.outputs();
    }
  }
  return count;
}

/// A condition that holds along the line may stand in for any number, up to those that are needed.
int conditions_given(const LineSystem& line) {
  int count = 0;
  bool elastic = false;
  for (const Condition& condition : line.conditions) {
    elastic |= condition.kind == Condition::Kind::along;
    count += condition.formula.outputs();
  }
  return elastic ? line.states() : count;
}

bool has_conditions_on_surfaces(const Problem& problem) {
  return std::any_of(problem.terms.begin(), problem.terms.end(), [](const Term& term) {
    return std::any_of(term.region.patches.begin(), term.region.patches.end(),
                       [](const Region::Patch& patch) { return patch.surface.has_value(); });
  });
}

}  // namespace

std::vector<std::string> count_conditions(const Problem& problem,
                                          const std::optional<LineSystem>& line) {
  std::vector<std::string> warnings;
  const Domain& domain = problem.domain;
  const char* consequence = problem::has_readings(problem) ? "the readings will have to stand in"
                                                           : "the solution will not be unique";
  const std::size_t equations = equation_count(problem);
  if (equations < problem.fields.size() && !problem::has_readings(problem)) {
    warnings.push_back(fmt::format("{} field(s) have only {} equation(s); {}.",
                                   problem.fields.size(), equations, consequence));
  }
  if (!line && domain.shape.kind != Shape::Kind::everything &&
      !has_conditions_on_surfaces(problem)) {
    warnings.push_back(
        fmt::format("No condition holds on the shapes' boundaries; {}.", consequence));
  }
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const Range& range = domain.ranges[axis];
    const Region ends = at(Coordinate{axis}, {range.lower, range.upper});
    if (range.periodic || sample(domain, ends, 16, Layout::graded).size() == 0) continue;
    const int needed = line ? line->states() : conditions_needed(problem, axis);
    const int given = line ? conditions_given(*line) : conditions_given(problem, axis);
    if (given == needed) continue;
    warnings.push_back(fmt::format(
        "Conditions seem to be {} along {}: the equations usually take {}, and there are {}; {}.",
        given < needed ? "missing" : "surplus", range.name, needed, given,
        given < needed ? consequence : "they must agree, or fix an unknown"));
  }
  if (!problem.unknowns.empty() && !problem::has_readings(problem)) {
    warnings.emplace_back(
        "There are unknowns but no [[data]]; only surplus conditions can fix them.");
  }
  return warnings;
}

}  // namespace jetpinn::analysis

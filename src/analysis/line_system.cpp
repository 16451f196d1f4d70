#include "analysis/line_system.hpp"

#include <algorithm>
#include <optional>
#include <random>

#include <fmt/format.h>

#include "analysis/reduction.hpp"
#include "geometry/landmarks.hpp"
#include "jetpinn/error.hpp"
#include "jets/plan.hpp"
#include "problem/formula_source.hpp"
#include "problem/terms.hpp"

namespace jetpinn::analysis {
namespace {

/// The part of the range that the shapes leave, if that is in one piece.
std::optional<Range> connected_range(const Domain& domain) {
  Range range = domain.ranges[0];
  std::vector<double> ends{range.lower, range.upper};
  for (const Shape* interval : geometry::primitives(domain.shape)) {
    for (const double end : interval->numbers)
      ends.push_back(std::clamp(end, range.lower, range.upper));
  }
  std::sort(ends.begin(), ends.end());
  std::optional<Range> found;
  for (std::size_t i = 0; i + 1 < ends.size(); ++i) {
    const double middle = (ends[i] + ends[i + 1]) / 2;
    if (ends[i] == ends[i + 1] || !domain.contains(&middle)) continue;
    if (found && found->upper != ends[i]) return std::nullopt;
    found = {range.name, found ? found->lower : ends[i], ends[i + 1], range.periodic};
  }
  return found && range.periodic && found->length() != range.length() ? std::nullopt : found;
}

bool has_mirror(const Formula& formula) {
  return std::any_of(formula.arguments().begin(), formula.arguments().end(),
                     [](const Argument& read) { return read.mirror.has_value(); });
}

Points points_along(const Domain& domain, const Region& region) {
  constexpr int count = 64;
  const Points grid = sample(domain, region, count + 2, Layout::grid);
  // An equation may be singular at an end.
  if (grid.size() <= 2) return sample(domain, region, count, Layout::low_discrepancy);
  return std::vector(grid.coordinates.begin() + 1, grid.coordinates.end() - 1);
}

void add_conditions(const Domain& domain, const Term& term, std::vector<Condition>& all) {
  const auto add = [&](Condition::Kind kind, const Points& points, const Region& region) {
    auto target = term.values.begin();
    for (const Formula& part : problem::separated(term.formula)) {
      std::vector<double> targets(part.outputs());
      for (double& value : targets) value = term.values.empty() ? 0 : *target++;
      all.push_back({term.name, part, targets, kind, points, region});
    }
  };
  const auto add_points = [&](const Points& points) {
    if (points.size() == 0)
      throw InputError(fmt::format("'{}' selects no point of the domain", term.name));
    if (problem::reads(term.formula, Argument::Kind::normal) && points.normals.empty())
      throw InputError(fmt::format("'{}' reads a normal away from the boundary", term.name));
    for (std::ptrdiff_t i = 0; i < points.size(); ++i) {
      Points one;
      one.append(points, i);
      add(Condition::Kind::at_points, one, {});
    }
  };
  if (term.role == Term::Role::mean) return add(Condition::Kind::mean, {}, {});
  if (term.region.cloud) return add_points(*term.region.cloud);
  for (const Region::Patch& patch : term.region.patches) {
    const Region part{{patch}};
    if (patch.fixed[0] || patch.surface) {
      add_points(sample(domain, part, 2, Layout::graded));
    } else {
      add(Condition::Kind::along, points_along(domain, part), part);
    }
  }
}

/// The conditions at the start, and the others.
std::pair<int, int> count_by_place(const LineSystem& system) {
  std::pair<int, int> counts;
  for (const Condition& condition : system.conditions)
    (system.is_at_start(condition) ? counts.first : counts.second) += condition.formula.outputs();
  return counts;
}

/// What holds throughout also holds at the start, where it can stand in for an initial value.
void add_implied_initial_values(LineSystem& system) {
  if (system.starts_from_initial_values()) return;
  for (Condition condition : std::vector(system.conditions)) {
    if (condition.kind != Condition::Kind::along ||
        !condition.region.patches.front().within.contains(&system.range.lower))
      continue;
    condition.kind = Condition::Kind::at_points;
    condition.points = {system.range.lower};
    if (system.is_at_start(condition)) system.conditions.push_back(std::move(condition));
  }
}

/// A functor is tried: its partials must not change with the fields, of either sign and any size.
bool seems_linear(const Formula& formula, const Range& range) {
  constexpr int places = 5;
  std::mt19937_64 random(0);
  std::uniform_real_distribution<double> draw(0.5, 1);
  std::vector<double> arguments(formula.inputs());
  std::vector<double> outputs(formula.outputs());
  for (int place = 0; place < places; ++place) {
    std::vector<double> first;
    for (const double size : {1.0, -1e-6, 1e6, -3.0}) {
      std::vector<double> partials(outputs.size() * arguments.size());
      for (int i = 0; i < formula.inputs(); ++i) {
        const Argument::Kind kind = formula.arguments()[i].kind;
        arguments[i] = kind == Argument::Kind::field ? size * draw(random)
                       : kind == Argument::Kind::coordinate
                           ? range.lower + range.length() * (place + 0.5) / places
                           : 0.7;
      }
      try {
        formula.evaluate(1, arguments.data(), outputs.data(), partials.data());
      } catch (const std::exception&) {
        return false;
      }
      for (std::size_t at = 0; at < partials.size(); ++at) {
        if (formula.arguments()[at % arguments.size()].kind != Argument::Kind::field)
          partials[at] = 0;
      }
      if (!first.empty() && partials != first) return false;
      first = partials;
    }
  }
  return true;
}

bool is_linear(const Formula& formula, const Range& range) {
  using expression::Op;
  if (!problem::reads(formula, Argument::Kind::field)) return true;
  if (problem::is_opaque(formula)) return seems_linear(formula, range);
  for (const auto& [graph, outputs] : problem::expressions_in(formula)) {
    for (const int node : graph->beneath(outputs)) {
      const expression::Node& n = (*graph)[node];
      const bool first = n.a >= 0 && (*graph)[n.a].field >= 0;
      const bool second = n.b >= 0 && (*graph)[n.b].field >= 0;
      const bool keeps = n.op == Op::add || n.op == Op::subtract || n.op == Op::derivative ||
                         (n.op == Op::multiply && first != second) ||
                         (n.op == Op::divide && !second);
      if ((first || second) && !keeps) return false;
    }
  }
  return true;
}

void require_events_on_states(const LineSystem& system) {
  for (const Event& event : system.events) {
    for (const Field& target : event.targets) {
      if (jets::order(target.derivative) < system.orders[target.index]) continue;
      throw InputError(fmt::format(
          "'{}' sets a value of {} that the equations fix; it can set only derivatives below their "
          "highest",
          event.name, system.fields[target.index]));
    }
  }
}

}  // namespace

bool LineSystem::is_at_start(const Condition& condition) const {
  const std::vector<Argument>& arguments = condition.formula.arguments();
  const auto is_fixed = [&](const Argument& read) {
    return read.kind != Argument::Kind::field ||
           (!read.mirror && jets::order(read.derivative) <= orders[read.index]);
  };
  return condition.kind == Condition::Kind::at_points && condition.points[0][0] <= range.lower &&
         std::all_of(arguments.begin(), arguments.end(), is_fixed);
}

bool LineSystem::starts_from_initial_values() const {
  const auto [at_start, elsewhere] = count_by_place(*this);
  return !range.periodic && (at_start >= states() || elsewhere == 0);
}

bool LineSystem::has_just_initial_values() const {
  return !range.periodic && count_by_place(*this) == std::pair(states(), 0);
}

std::variant<LineSystem, std::string> line_system(const Problem& problem) {
  if (!problem.domain.is_line()) return "it has more than one coordinate";
  const std::optional<Range> range = connected_range(problem.domain);
  if (!range) return "its domain is in several pieces";
  LineSystem system{*range, names_of(problem.fields)};
  system.events = problem.events;
  system.breaks = problem.breaks;
  std::vector<Equation> equations;
  for (const Term& term : problem.terms) {
    const bool is_equation = term.role == Term::Role::equation && problem::holds_throughout(term) &&
                             term.values.empty() && !has_mirror(term.formula);
    if (is_equation) {
      if (problem::reads(term.formula, Argument::Kind::normal))
        throw InputError(fmt::format("'{}' reads a normal away from the boundary", term.name));
      for (const Formula& part : problem::separated(term.formula))
        equations.push_back({term.name, part});
    } else if (term.role == Term::Role::equation || term.role == Term::Role::condition ||
               term.role == Term::Role::mean) {
      add_conditions(problem.domain, term, system.conditions);
    }
  }

  const std::optional<std::vector<Equation>> invariants = reduce(std::move(equations), system);
  if (!invariants) return "its equations do not fix every field's highest derivative";
  for (const Equation& invariant : *invariants) {
    add_conditions(problem.domain, {invariant.name, Term::Role::condition, invariant.formula},
                   system.conditions);
  }
  system.first_state = {0};
  for (const int order : system.orders)
    system.first_state.push_back(system.first_state.back() + order);
  add_implied_initial_values(system);
  require_events_on_states(system);
  system.is_linear = true;
  for (const Equation& equation : system.equations)
    system.is_linear &= is_linear(equation.formula, *range);
  for (const Condition& condition : system.conditions)
    system.is_linear &= is_linear(condition.formula, *range);
  for (const Event& event : system.events) system.is_linear &= is_linear(event.values, *range);
  return system;
}

}  // namespace jetpinn::analysis

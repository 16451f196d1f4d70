#include "space/system.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "problem/formula_source.hpp"
#include "problem/terms.hpp"
#include "space/jumps.hpp"
#include "space/point_sources.hpp"

namespace jetpinn::space {
namespace {

using expression::Expression;
using expression::Graph;
using expression::Op;

bool is_physics(const Term& term) {
  return term.role == Term::Role::equation || term.role == Term::Role::condition;
}

Axes axes_of(const Shape& shape) {
  Axes axes;
  for (const Shape* part : geometry::primitives(shape)) {
    for (const Coordinate x : part->axes) axes.set(x.axis);
  }
  return axes;
}

std::string obstacle_in(const Problem& problem) {
  int equations = 0;
  for (const Term& term : problem.terms) {
    if (term.role == Term::Role::mean) return fmt::format("'{}' holds only in the mean", term.name);
    if (!is_physics(term)) continue;
    if (term.region.cloud) return fmt::format("'{}' holds only on listed points", term.name);
    for (const Argument& read : term.formula.arguments()) {
      if (read.mirror) return fmt::format("'{}' reads a mirror image", term.name);
    }
    for (const Region::Patch& patch : term.region.patches) {
      if (patch.surface && patch.fixed != Region::Patch().fixed)
        return fmt::format("'{}' holds only on the rim of a surface", term.name);
    }
    if (term.role != Term::Role::equation) continue;
    if (!problem::holds_throughout(term))
      return fmt::format("'{}' holds in only a part of the domain", term.name);
    equations += term.formula.outputs();
  }
  for (const FieldDeclaration& field : problem.fields) {
    if (problem::coordinates_of(problem, field).size() < problem.domain.ranges.size())
      return fmt::format("{} depends on only some of the coordinates", field.name);
  }
  if (equations < static_cast<int>(problem.fields.size()))
    return "it has fewer equations than fields";
  if (!problem.unknowns.empty() && !problem::has_readings(problem))
    return "it has unknowns and no readings";
  return "";
}

bool is_linear_in_fields(const Formula& formula) {
  if (problem::is_opaque(formula)) return false;
  for (const Expression& part : problem::expressions_in(formula)) {
    Graph graph;
    const std::vector<int> outputs = graph.copy(*part.graph, part.outputs);
    for (const int node : graph.beneath(outputs)) {
      const Op op = graph[node].op;
      const bool jumps = op == Op::step || op == Op::sign || op == Op::floor;
      if (jumps && graph[node].field >= 0) return false;
      if (!graph.is_field(node)) continue;
      for (const int output : outputs) {
        if (graph[graph.partial(output, node)].field >= 0) return false;
      }
    }
  }
  return true;
}

/// How many conditions hold on the face at one end of an axis, wherever there are any.
int conditions_at_end(const System& system, int axis, double end) {
  int count = 0;
  for (const Condition& condition : system.conditions) {
    if (condition.fixed() == only(axis) && condition.place.fixed[axis] == end)
      count += condition.relation->formula.outputs();
  }
  return count;
}

void find_time(System& system) {
  for (int axis = 0; axis < system.dimension(); ++axis) {
    const Range& range = system.domain.ranges[axis];
    int states = 0;
    for (const MultiIndex& orders : system.orders) states += orders[axis];
    const int at_lower = conditions_at_end(system, axis, range.lower);
    const int at_upper = conditions_at_end(system, axis, range.upper);
    if (range.periodic || states == 0 || std::min(at_lower, at_upper) > 0 ||
        at_lower + at_upper < states)
      continue;
    const bool has_later_conditions =
        std::any_of(system.conditions.begin(), system.conditions.end(), [&](const Condition& own) {
          return own.place.fixed[axis].value_or(range.lower) != range.lower;
        });
    if (!has_later_conditions && !axes_of(system.domain.shape)[axis]) system.time = axis;
  }
}

/// A field whose level is arbitrary is zero at one point, at every time unless it evolves itself.
void pin_gauges(System& system) {
  constexpr int candidates = 16;
  for (int f = 0; f < system.field_count(); ++f) {
    if (!system.is_gauge[f]) continue;
    const Points inner = sample(system.domain, {}, candidates, Layout::low_discrepancy);
    if (inner.size() == 0) return;
    Region::Patch place;
    for (int axis = 0; axis < system.dimension(); ++axis) {
      if (axis != system.time) place.fixed[axis] = inner[inner.size() / 2][axis];
    }
    if (system.time >= 0 && system.orders[f][system.time] > 0)
      place.fixed[system.time] = system.domain.ranges[system.time].lower;
    const Relation& pin = system.relations.emplace_back("the level of " + system.fields[f].name,
                                                        Field{f}, system.field_count());
    system.conditions.push_back({&pin, place, Scan(pin.formula)});
  }
}

void add_terms(const std::vector<Term>& terms, System& system) {
  const int fields = system.field_count();
  std::vector<MultiIndex> derivatives{MultiIndex{}};
  for (const Term& term : terms) {
    if (term.role == Term::Role::equation)
      derivatives = Relation("", term.formula, fields, derivatives).derivatives[0];
  }
  system.is_linear = true;
  for (const Term& term : terms) {
    const bool is_equation = term.role == Term::Role::equation;
    Relation& relation = system.relations.emplace_back(
        term.name, term.formula, fields, is_equation ? derivatives : std::vector<MultiIndex>());
    relation.targets = term.values;
    system.is_linear = system.is_linear && is_linear_in_fields(term.formula);
    system.is_opaque |= is_equation && problem::is_opaque(term.formula);
    if (is_equation) {
      system.equations.push_back(&relation);
      system.equation_scans.emplace_back(term.formula);
      continue;
    }
    for (const Region::Patch& patch : term.region.patches)
      system.conditions.push_back({&relation, patch, Scan(term.formula)});
  }
}

/// Gives an obstacle, if there is one.
std::string add_faces(System& system) {
  const int fields = system.field_count();
  const auto add = [&](const char* name, const std::optional<Formula>& formula) -> const Relation* {
    return formula ? &system.relations.emplace_back(name, *formula, fields) : nullptr;
  };
  std::vector<Expression> equations;
  bool has_twice_differentiated_flux = false;
  for (const Relation* relation : system.equations) {
    for (const Expression& part : problem::expressions_in(relation->formula)) {
      equations.push_back(part);
      for (const int node : part.graph->beneath(part.outputs)) {
        const expression::Node& own = (*part.graph)[node];
        if ((own.op != Op::derivative && own.op != Op::delta) || !own.has_coordinate) continue;
        system.has_varying_fluxes = true;
        has_twice_differentiated_flux |= own.op == Op::derivative && own.field >= 0 &&
                                         total_order(part.graph->orders_of(node)) > 1;
      }
    }
  }
  const std::vector<Switch>& switches = system.switches->all;
  const bool has_curves = std::any_of(switches.begin(), switches.end(), [](const Switch& own) {
    return own.in_equations && !own.is_planar();
  });
  if (system.is_opaque && (has_curves || system.has_varying_fluxes))
    return "it mixes functors with expressions that jump";
  if (has_curves && has_twice_differentiated_flux)
    return "a quantity that jumps across a curve is differentiated twice";
  for (int axis = 0; axis < system.dimension(); ++axis) {
    system.continuity[axis] = add("continuity", continuity(system.orders, axis));
    system.planar_jumps[axis] =
        system.is_opaque ? system.continuity[axis]
                         : add("the balance across a jump",
                               jump_conditions(equations, fields, system.dimension(), axis));
  }
  if (has_curves) {
    system.curved_jumps = add("the balance across a jump",
                              jump_conditions(equations, fields, system.dimension(), std::nullopt));
  }
  return "";
}

}  // namespace

Relation::Relation(std::string own_name, Formula own_formula, int fields,
                   std::vector<MultiIndex> first_derivatives)
    : name(std::move(own_name)),
      formula(std::move(own_formula)),
      derivatives{std::move(first_derivatives)} {
  for (int i = 0; i < formula.inputs(); ++i) {
    const Argument& read = formula.arguments()[i];
    if (read.kind != Argument::Kind::field) continue;
    std::vector<MultiIndex>& own = derivatives[read.index / fields];
    for (const Partial& part : read.derivative) {
      const auto slot = std::find(own.begin(), own.end(), part.orders) - own.begin();
      if (slot == static_cast<std::ptrdiff_t>(own.size())) own.push_back(part.orders);
      const Channel channel{read.index / fields, read.index % fields, static_cast<int>(slot)};
      auto known = std::find_if(channels.begin(), channels.end(), [&](const Channel& other) {
        return other.side == channel.side && other.field == channel.field && other.slot == slot;
      });
      if (known == channels.end()) known = channels.insert(known, channel);
      known->uses.emplace_back(i, part.weight);
    }
  }
}

Axes Condition::fixed() const {
  Axes axes;
  for (int axis = 0; axis < max_coordinates; ++axis) axes[axis] = place.fixed[axis].has_value();
  return axes;
}

bool System::reads(Argument::Kind kind) const {
  return std::ranges::any_of(
      relations, [=](const Relation& own) { return problem::reads(own.formula, kind); });
}

std::expected<std::shared_ptr<const System>, std::string> make_system(const Problem& problem,
                                                                      double tolerance) {
  if (std::string obstacle = obstacle_in(problem); !obstacle.empty())
    return std::unexpected(obstacle);
  auto system = std::make_shared<System>();
  system->domain = problem.domain;
  system->fields = problem.fields;
  system->declared_breaks = problem.breaks;
  int highest = 0;
  for (int f = 0; f < system->field_count(); ++f) {
    system->orders.push_back(problem::highest_orders(problem, f));
    system->is_gauge.push_back(problem::gauge_invariant(problem, f).has_value());
    highest = std::max(highest, problem::highest_order(problem, f));
  }
  for (int f = 0; f < system->field_count(); ++f)
    system->is_multiplier.push_back(problem::highest_order(problem, f) < highest);

  const double source_width = std::clamp(0.03 * tolerance, 1e-9, 1e-4);
  std::vector<Term> terms;
  std::copy_if(problem.terms.begin(), problem.terms.end(), std::back_inserter(terms), is_physics);
  for (Term& term : terms) {
    if (auto spread = with_spread_point_sources(term.formula, problem.domain, source_width)) {
      term.formula = *spread;
      system->source_width = source_width;
    }
  }
  add_terms(terms, *system);
  system->switches = std::make_unique<Switches>(problem.domain, terms);
  if (std::string obstacle = add_faces(*system); !obstacle.empty())
    return std::unexpected(obstacle);
  find_time(*system);
  for (int f = 0; f < system->field_count() && system->time >= 0; ++f)
    system->is_multiplier[f] = system->is_multiplier[f] && system->orders[f][system->time] == 0;
  pin_gauges(*system);

  system->moves_switches.resize(problem.unknowns.size());
  const auto note_unknowns = [&](const std::vector<Argument>& arguments) {
    for (const Argument& read : arguments) {
      if (read.kind == Argument::Kind::unknown) system->moves_switches[read.index] = true;
    }
  };
  for (const Switch& own : system->switches->all) note_unknowns(own.level.arguments());
  for (const Break& declared : problem.breaks) note_unknowns(declared.place.arguments());
  return system;
}

}  // namespace jetpinn::space

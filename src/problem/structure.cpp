#include "problem/structure.hpp"

#include <algorithm>

#include "jets/plan.hpp"

namespace jetpinn::problem {
namespace {

/// Calls `visit(term, argument)` for each field that each term reads.
template <class Visit>
void for_each_read(const Problem& problem, Visit visit) {
  for (const Term& term : problem.terms) {
    for (const Argument& argument : term.formula.arguments()) {
      if (argument.kind == Argument::Kind::field) visit(term, argument);
    }
  }
}

}  // namespace

Formula all_fields(std::size_t count) {
  std::vector<Formula> fields;
  fields.reserve(count);
  for (int f = 0; f < static_cast<int>(count); ++f) fields.emplace_back(Field{f});
  return Formula(fields);
}

bool holds_throughout(const Term& term) {
  if (term.region.patches.size() != 1) return false;
  const Region::Patch& patch = term.region.patches.front();
  return patch.fixed == Region::Patch().fixed && !patch.surface &&
         patch.within.kind == Shape::Kind::everything;
}

bool has(const Problem& problem, Term::Role role) {
  return std::any_of(problem.terms.begin(), problem.terms.end(),
                     [=](const Term& term) { return term.role == role; });
}

bool has_readings(const Problem& problem) {
  return has(problem, Term::Role::observation);
}

bool is_read(const Problem& problem, Term::Role role, int field) {
  bool found = false;
  for_each_read(problem, [&](const Term& term, const Argument& argument) {
    found |= term.role == role && argument.index == field;
  });
  return found;
}

std::vector<Coordinate> coordinates_of(const Problem& problem, const FieldDeclaration& field) {
  const std::vector<Coordinate>& listed = field.options.depends_on;
  std::vector<Coordinate> axes;
  for (int axis = 0; axis < problem.domain.dimension(); ++axis) {
    const auto is_axis = [&](Coordinate x) { return x.axis == axis; };
    if (listed.empty() || std::any_of(listed.begin(), listed.end(), is_axis))
      axes.push_back({axis});
  }
  return axes;
}

MultiIndex highest_orders(const Problem& problem) {
  MultiIndex highest{};
  for_each_read(problem, [&](const Term& term, const Argument& argument) {
    if (term.role != Term::Role::equation) return;
    for (const Partial& part : argument.derivative) {
      for (int axis = 0; axis < max_coordinates; ++axis) {
        highest[axis] = std::max(highest[axis], part.orders[axis]);
      }
    }
  });
  return highest;
}

int highest_order(const Problem& problem, int field) {
  int highest = 0;
  for_each_read(problem, [&](const Term& term, const Argument& argument) {
    if (term.role != Term::Role::equation || argument.index != field) return;
    highest = std::max(highest, jets::order(argument.derivative));
  });
  return highest;
}

std::optional<Field> gauge_invariant(const Problem& problem, int field) {
  std::optional<Field> slope;
  bool value_matters = problem.domain.is_line();
  for_each_read(problem, [&](const Term&, const Argument& argument) {
    if (argument.index != field) return;
    const int order = jets::order(argument.derivative);
    value_matters |= order == 0;
    if (order == 1 && !slope) slope = Field{field, {{argument.derivative.front().orders}}};
  });
  return value_matters ? std::nullopt : slope;
}

std::optional<Formula> initial_state(const Problem& problem) {
  const Domain& domain = problem.domain;
  if (!domain.is_line() || domain.ranges[0].periodic ||
      domain.shape.kind != Shape::Kind::everything) {
    return std::nullopt;
  }
  std::size_t conditions = 0;
  std::size_t equations = 0;
  for (const Term& term : problem.terms) {
    const bool at_start = term.region.patches.size() == 1 &&
                          term.region.patches[0].fixed[0] == domain.ranges[0].lower;
    if (term.role == Term::Role::condition && at_start) {
      conditions += term.formula.outputs();
    } else if (term.role == Term::Role::equation && holds_throughout(term)) {
      equations += term.formula.outputs();
    } else if (term.role != Term::Role::observation && term.role != Term::Role::bound) {
      return std::nullopt;
    }
  }
  bool mirrored = false;
  for_each_read(problem, [&](const Term&, const Argument& argument) {
    mirrored |= argument.mirror.has_value();
  });
  std::vector<Formula> state;
  for (int field = 0; field < static_cast<int>(problem.fields.size()); ++field) {
    for (int order = 0; order < highest_order(problem, field); ++order) {
      state.emplace_back(Field{field}.d(Coordinate{0}, order));
    }
  }
  const bool determined =
      !state.empty() && state.size() == conditions && equations >= problem.fields.size();
  return determined && !mirrored ? std::optional(Formula(state)) : std::nullopt;
}

Problem without(const Problem& problem, Term::Role role) {
  Problem rest = declarations(problem);
  std::copy_if(problem.terms.begin(), problem.terms.end(), std::back_inserter(rest.terms),
               [=](const Term& term) { return term.role != role; });
  return rest;
}

Problem declarations(const Problem& problem) {
  return {problem.domain, problem.fields, problem.unknowns, {}, {}};
}

}  // namespace jetpinn::problem

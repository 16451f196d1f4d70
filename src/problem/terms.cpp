#include "problem/terms.hpp"

#include <algorithm>
#include <cmath>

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

MultiIndex highest_orders(const Problem& problem, std::optional<int> field) {
  MultiIndex highest{};
  for_each_read(problem, [&](const Term& term, const Argument& argument) {
    if (term.role != Term::Role::equation || argument.index != field.value_or(argument.index))
      return;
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
  if (problem.domain.is_line()) return std::nullopt;
  std::optional<Field> slope;
  bool value_matters = false;
  for_each_read(problem, [&](const Term&, const Argument& argument) {
    if (argument.index != field) return;
    const int order = jets::order(argument.derivative);
    value_matters |= order == 0;
    if (order == 1 && !slope) slope = Field{field, {{argument.derivative.front().orders}}};
  });
  return value_matters ? std::nullopt : slope;
}

bool has_only_initial_conditions(const Problem& problem) {
  const Domain& domain = problem.domain;
  const auto is_initial = [&](const Term& term) {
    return term.role != Term::Role::condition ||
           (term.region.patches.size() == 1 &&
            term.region.patches[0].fixed[0] == domain.ranges[0].lower);
  };
  return domain.is_line() && std::all_of(problem.terms.begin(), problem.terms.end(), is_initial);
}

double derivative_size(const Domain& domain, const Derivative& derivative) {
  double sum = 0;
  for (const Partial& part : derivative) {
    double product = std::abs(part.weight);
    for (int axis = 0; axis < domain.dimension(); ++axis) {
      for (int n = 0; n < part.orders[axis]; ++n) product *= 2 / domain.ranges[axis].length();
    }
    sum += product;
  }
  return sum;
}

std::vector<double> reading_sizes(const Term& observation) {
  const std::size_t outputs = observation.formula.outputs();
  std::vector<double> sizes;
  for (std::size_t k = 0; k < outputs; ++k) {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (std::size_t i = k; i < observation.values.size(); i += outputs) {
      lowest = std::fmin(lowest, observation.values[i]);
      highest = std::fmax(highest, observation.values[i]);
    }
    const double size = highest > lowest ? (highest - lowest) / 2 : std::abs(highest);
    sizes.push_back(std::isfinite(size) && size > 0 ? size : 1);
  }
  return sizes;
}

Problem without(const Problem& problem, Term::Role role) {
  Problem rest = declarations(problem);
  rest.events = problem.events;
  rest.breaks = problem.breaks;
  if (role != Term::Role::observation) rest.unknown_priors = problem.unknown_priors;
  std::copy_if(problem.terms.begin(), problem.terms.end(), std::back_inserter(rest.terms),
               [=](const Term& term) { return term.role != role; });
  return rest;
}

Problem declarations(const Problem& problem) {
  return {problem.domain, problem.fields, problem.unknowns, {}, {}};
}

}  // namespace jetpinn::problem

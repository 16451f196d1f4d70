#include "language/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "geometry/landmarks.hpp"
#include "jetpinn/problem_file.hpp"
#include "problem/structure.hpp"

namespace jetpinn {
namespace language {
namespace {

int order_along(const Problem& problem, int field, int axis) {
  int highest = 0;
  for (const Argument& argument : problem.terms.front().formula.arguments()) {
    if (argument.kind != Argument::Kind::field || argument.index != field) continue;
    for (const Partial& part : argument.derivative) highest = std::max(highest, part.orders[axis]);
  }
  return highest;
}

int conditions_along(const Problem& problem, int axis) {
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

bool has_conditions_on_surfaces(const Problem& problem) {
  return std::any_of(problem.terms.begin(), problem.terms.end(), [](const Term& term) {
    return std::any_of(term.region.patches.begin(), term.region.patches.end(),
                       [](const Region::Patch& patch) { return patch.surface.has_value(); });
  });
}

}  // namespace

std::vector<std::string> count_conditions(const Problem& problem) {
  std::vector<std::string> warnings;
  const Domain& domain = problem.domain;
  const char* consequence = problem::has_readings(problem) ? "the readings will have to stand in"
                                                           : "the solution will not be unique";
  const std::size_t equations = problem.terms.front().labels.size();
  if (equations < problem.fields.size() && !problem::has_readings(problem)) {
    warnings.push_back(fmt::format("{} field(s) have only {} equation(s); {}.",
                                   problem.fields.size(), equations, consequence));
  }
  if (domain.shape.kind != Shape::Kind::everything && !has_conditions_on_surfaces(problem)) {
    warnings.push_back(
        fmt::format("No condition holds on the shapes' boundaries; {}.", consequence));
  }
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const Range& range = domain.ranges[axis];
    const Region ends = at(Coordinate{axis}, {range.lower, range.upper});
    if (range.periodic || sample(domain, ends, 16, Layout::graded).size() == 0) continue;
    int needed = 0;
    for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
      // A pressure or an unknown coefficient takes no condition of its own.
      const bool follows =
          (!domain.is_line() &&
           problem::highest_order(problem, f) < problem::highest_orders(problem)[axis]) ||
          (!problem.fields[f].options.depends_on.empty() && equations < problem.fields.size());
      if (!follows) needed += order_along(problem, f, axis);
    }
    const int given = conditions_along(problem, axis);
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

}  // namespace language

namespace {

std::string describe(const Argument& read, const Problem& problem) {
  std::vector<std::string> parts;
  for (const Partial& part : read.derivative) {
    std::string text = (part.weight == 1 ? "" : fmt::format("{:g}*", part.weight)) +
                       problem.fields[read.index].name;
    if (total_order(part.orders) > 0) text += "_";
    for (int axis = 0; axis < problem.domain.dimension(); ++axis) {
      for (int i = 0; i < part.orders[axis]; ++i) text += problem.domain.ranges[axis].name;
    }
    parts.push_back(text);
  }
  return fmt::format("{}", fmt::join(parts, " + "));
}

std::string describe(const Term& term, const Problem& problem) {
  std::string text = "  " + term.name;
  if (term.role == Term::Role::observation) {
    const auto count = std::count_if(term.values.begin(), term.values.end(),
                                     [](double v) { return !std::isnan(v); });
    return text + fmt::format(": {} readings, noise {}\n", count,
                              term.noise.empty() ? "to be estimated"
                                                 : fmt::format("{}", fmt::join(term.noise, ", ")));
  }
  text += "\n";
  for (const std::string& label : term.labels) text += "    " + label + "\n";
  if (term.role != Term::Role::equation) return text;
  std::vector<std::string> channels;
  for (const Argument& read : term.formula.arguments()) {
    if (read.kind == Argument::Kind::field) channels.push_back(describe(read, problem));
  }
  return text + fmt::format("    reading {}\n", fmt::join(channels, ", "));
}

}  // namespace

std::string describe(const Study& study) {
  const Problem& problem = study.problem;
  std::string text = "Domain\n";
  for (const Range& range : problem.domain.ranges) {
    text += fmt::format("  {} from {:g} to {:g}{}\n", range.name, range.lower, range.upper,
                        range.periodic ? ", periodic" : "");
  }
  if (const std::size_t count = geometry::primitives(problem.domain.shape).size(); count > 0) {
    text += fmt::format("  cut by {} shape(s)\n", count);
  }
  text += "Fields\n";
  for (const FieldDeclaration& field : problem.fields) {
    std::vector<std::string> axes;
    for (const Coordinate x : problem::coordinates_of(problem, field))
      axes.push_back(problem.domain.ranges[x.axis].name);
    text += fmt::format("  {}({})\n", field.name, fmt::join(axes, ", "));
  }
  if (!study.vocabulary.constants.empty()) text += "Constants\n";
  for (const auto& [name, value] : study.vocabulary.constants)
    text += fmt::format("  {} = {}\n", name, value);
  if (!problem.unknowns.empty()) text += "Unknowns\n";
  for (const auto& [name, start, bounds] : problem.unknowns) {
    text += fmt::format("  {} from {:g}, between {:g} and {:g}\n", name, start, bounds.lower,
                        bounds.upper);
  }
  for (const DerivedQuantity& derived : problem.derived) {
    text += fmt::format("  and from them {} = {}\n", derived.name,
                        study.vocabulary.definitions.count(derived.name) > 0
                            ? study.vocabulary.definitions.at(derived.name)
                            : "...");
  }
  text += "Terms\n";
  for (const Term& term : problem.terms) text += describe(term, problem);
  for (const std::string& note : study.notes) text += note + "\n";
  return text;
}

}  // namespace jetpinn

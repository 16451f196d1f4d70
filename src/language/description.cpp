#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "geometry/landmarks.hpp"
#include "io/dates.hpp"
#include "jetpinn/problem_file.hpp"
#include "problem/terms.hpp"
#include "solve/plan.hpp"

namespace jetpinn {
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
    const auto count = std::ranges::count_if(term.values, [](double v) { return !std::isnan(v); });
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
  if (const Calendar& calendar = study.vocabulary.calendar; calendar.origin)
    text += fmt::format("  dates count in {} since {}\n", io::unit_of(calendar),
                        io::to_text(*calendar.origin));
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
                        study.vocabulary.definitions.contains(derived.name)
                            ? study.vocabulary.definitions.at(derived.name)
                            : "...");
  }
  if (!study.previews.empty()) text += "Tables\n";
  for (const std::string& preview : study.previews) text += preview;
  text += "Terms\n";
  for (const Term& term : problem.terms) text += describe(term, problem);
  if (!problem.events.empty()) text += fmt::format("  {} event(s)\n", problem.events.size());
  text += "Method\n  " +
          solver::make_plan(problem, analysis::analyse(problem), study.options).description + "\n";
  for (const std::string& note : study.notes) text += note + "\n";
  return text;
}

}  // namespace jetpinn

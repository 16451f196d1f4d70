#include "analysis/structure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/breaks.hpp"
#include "analysis/condition_count.hpp"
#include "jetpinn/error.hpp"
#include "problem/formula_source.hpp"
#include "problem/terms.hpp"
#include "space/system.hpp"

namespace jetpinn::analysis {
namespace {

using expression::Expression;
using expression::Graph;
using expression::Op;

/// Calls `visit(term, graph, node)` for each node of each equation.
template <class Visit>
void for_each_node(const Problem& problem, Visit visit) {
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::equation) continue;
    for (const Expression& part : problem::expressions_in(term.formula)) {
      for (const int node : part.graph->beneath(part.outputs)) visit(term, *part.graph, node);
    }
  }
}

bool is_impulse(const Graph& graph, int node) {
  if (graph[node].op != Op::derivative) return graph[node].op == Op::delta;
  const std::vector<int> parts = graph.beneath({graph[node].b});
  return std::any_of(parts.begin(), parts.end(), [&](int part) {
    const Op op = graph[part].op;
    return graph[part].is_coefficient() &&
           (op == Op::step || op == Op::sign || op == Op::floor || op == Op::abs || op == Op::min ||
            op == Op::max || op == Op::input);
  });
}

void require_deltas_in_equations(const Problem& problem) {
  for (const Term& term : problem.terms) {
    if (term.role == Term::Role::equation) continue;
    for (const Expression& part : problem::expressions_in(term.formula)) {
      for (const int node : part.graph->beneath(part.outputs)) {
        if ((*part.graph)[node].op != Op::delta) continue;
        throw InputError(fmt::format("'{}': delta belongs in the equations", term.name));
      }
    }
  }
}

}  // namespace

Structure analyse(const Problem& problem, double tolerance) {
  require_deltas_in_equations(problem);
  Structure structure;
  std::variant<LineSystem, std::string> line = line_system(problem);
  if (auto* system = std::get_if<LineSystem>(&line)) structure.line = std::move(*system);
  if (auto* reason = std::get_if<std::string>(&line)) structure.why_not_patches = *reason;
  if (!problem.domain.is_line()) {
    const auto made = space::make_system(problem, tolerance);
    structure.why_not_patches = made.error_or("");
    structure.space = made.value_or(nullptr);
  }
  structure.seeks_function =
      problem::has_readings(problem) &&
      (problem::has(problem, Term::Role::smoothness) ||
       (!problem.domain.is_line() && !problem::has(problem, Term::Role::condition)));

  structure.has_impulses = !problem.events.empty();
  std::copy_if(problem.terms.begin(), problem.terms.end(), std::back_inserter(structure.limits),
               [](const Term& term) { return term.role == Term::Role::bound; });
  for_each_node(problem, [&](const Term& term, const Graph& graph, int node) {
    structure.has_impulses |= is_impulse(graph, node);
    if (graph[node].op != Op::smooth_sqrt && graph[node].op != Op::odd_power) return;
    if (graph[graph[node].a].op == Op::smooth_sqrt) return;
    structure.limits
        .emplace_back(Term{fmt::format("a root or power in {} is real", term.name),
                           Term::Role::equation, expression::compile(graph, {graph[node].a})})
        .bounds = positive;
  });
  structure.warnings = count_conditions(problem, structure.line);
  return structure;
}

void require_finite_coefficients(const Problem& problem) {
  constexpr int samples = 64;
  const Range& range = problem.domain.ranges[0];
  const auto is_known = [](const expression::Node& node) {
    return node.is_coefficient() && !node.has_unknown;
  };
  for_each_node(problem, [&](const Term& term, const Graph& graph, int node) {
    if (is_known(graph[node])) return;
    for (const int operand : {graph[node].a, graph[node].b}) {
      if (operand < 0 || !is_known(graph[operand])) continue;
      const expression::Program program(graph, {operand});
      for (int i = 0; i < samples; ++i) {
        const double place = range.lower + (i + 0.5) * range.length() / samples;
        if (!std::isnan(coefficient_values(program, place, {})[0])) continue;
        throw InputError(fmt::format("'{}' is not a finite number at {}", term.name,
                                     problem.domain.describe(&place)));
      }
    }
  });
}

}  // namespace jetpinn::analysis

#include "space/point_sources.hpp"

#include <cmath>
#include <set>

#include "problem/formula_source.hpp"
#include "space/place_function.hpp"

namespace jetpinn::space {
namespace {

using expression::Graph;
using expression::Op;

std::vector<int> deltas_beneath(const Graph& graph, int node) {
  std::vector<int> deltas;
  for (const int part : graph[node].has_distribution ? graph.beneath({node}) : std::vector<int>()) {
    if (graph[part].op == Op::delta) deltas.push_back(part);
  }
  return deltas;
}

/// A function of one coordinate, at both ends of its range.
std::array<int, 2> at_ends(Graph& graph, int node, const Range& range) {
  const auto at = [&](double place) {
    return graph.copy(graph, {node}, [&](int part) {
      return graph[part].op == Op::argument && graph[part].has_coordinate ? graph.number(place)
                                                                          : -1;
    })[0];
  };
  return {at(range.lower), at(range.upper)};
}

/// δ(g) → exp(−(g/w)²)/(w·√π).
int gaussian(Graph& graph, int distance, const Domain& domain, double share) {
  const auto times = [&](int a, int b) { return graph.apply(Op::multiply, a, b); };
  const auto over = [&](int a, int b) { return graph.apply(Op::divide, a, b); };
  int width = graph.number(0);
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const int change =
        times(graph.along(distance, axis), graph.number(share * domain.ranges[axis].length()));
    width = graph.apply(Op::add, width, times(change, change));
  }
  width = graph.apply(Op::sqrt, width);
  const int ratio = over(distance, width);
  int mass = times(width, graph.number(std::sqrt(geometry::pi)));
  if (const Axes axes = axes_beneath(graph, distance); axes.count() == 1) {
    const auto [first, last] =
        at_ends(graph, graph.apply(Op::erf, ratio), domain.ranges[first_of(axes)]);
    const int within = graph.apply(Op::abs, graph.apply(Op::subtract, last, first));
    mass = times(mass, over(graph.apply(Op::max, within, graph.number(1)), graph.number(2)));
  }
  return over(graph.apply(Op::exp, times(graph.number(-1), times(ratio, ratio))), mass);
}

std::set<int> deltas_to_spread(Graph& graph, const std::vector<int>& outputs,
                               const Domain& domain) {
  std::set<int> found;
  for (const int node : graph.beneath(outputs)) {
    const expression::Node own = graph[node];
    if (own.op == Op::multiply && !deltas_beneath(graph, own.a).empty() &&
        !deltas_beneath(graph, own.b).empty()) {
      for (const int delta : deltas_beneath(graph, node)) found.insert(delta);
    }
    if (own.op != Op::delta) continue;
    const Axes axes = axes_beneath(graph, own.a);
    if (axes.count() > 1) continue;
    for (const int end : at_ends(graph, own.a, domain.ranges[first_of(axes)])) {
      if (end == graph.number(0)) found.insert(node);
    }
  }
  return found;
}

}  // namespace

std::optional<Formula> with_spread_point_sources(const Formula& formula, const Domain& domain,
                                                 double width) {
  bool changed = false;
  const Formula spread = problem::rewritten(formula, [&](const expression::Expression& part) {
    Graph graph;
    const std::vector<int> outputs = graph.copy(*part.graph, part.outputs);
    const std::set<int> deltas = deltas_to_spread(graph, outputs, domain);
    changed |= !deltas.empty();
    const Graph::Replace replace = [&](int node) {
      const expression::Node own = graph[node];
      if (deltas.count(node) > 0) return gaussian(graph, own.a, domain, width);
      if (own.op != Op::derivative || !own.has_distribution) return -1;
      // Its value has to be derived afresh from what is now a function.
      int quantity = graph.copy(graph, {own.b}, replace)[0];
      const MultiIndex orders = graph.orders_of(node);
      for (int axis = 0; axis < domain.dimension(); ++axis) {
        for (int k = 0; k < orders[axis]; ++k) quantity = graph.differentiated(quantity, axis);
      }
      return quantity;
    };
    return expression::compile(graph,
                               deltas.empty() ? outputs : graph.copy(graph, outputs, replace));
  });
  return changed ? std::optional(spread) : std::nullopt;
}

}  // namespace jetpinn::space

#include "space/scan.hpp"

#include <algorithm>
#include <cmath>

#include "problem/formula_source.hpp"
#include "space/quadrature.hpp"

namespace jetpinn::space {

namespace {

using expression::Op;

/// Patches end at its jumps, which their bounds would take for a change that no point has seen.
bool may_jump(const expression::Graph& graph, int node) {
  return std::ranges::any_of(graph.beneath({node}), [&](int part) {
    const Op op = graph[part].op;
    return op == Op::step || op == Op::sign || op == Op::floor || op == Op::input;
  });
}

}  // namespace

Scan::Scan(const Formula& formula) {
  for (const expression::Expression& part : problem::expressions_in(formula)) {
    expression::Graph graph;
    for (const int node : graph.beneath(graph.copy(*part.graph, part.outputs))) {
      const expression::Node own = graph[node];
      const auto watch = [&](int function, bool saturates) {
        if (graph[function].is_coefficient() && !may_jump(graph, function))
          watched_.push_back({{graph, {function}}, axes_beneath(graph, function), saturates});
      };
      // Single functions have tight bounds, where a sum or a quotient may have none of any use.
      if (own.op == Op::exp || own.op == Op::cosh || own.op == Op::sinh) watch(node, true);
      if (own.op == Op::tanh || own.op == Op::atan || own.op == Op::erf || own.op == Op::erfc ||
          own.op == Op::power || own.op == Op::sin || own.op == Op::cos)
        watch(node, false);
      if (own.op == Op::divide && !graph.is_number(own.b))
        watch(graph.apply(Op::divide, graph.number(1), own.b), false);
    }
  }
}

Axes Scan::unseen(const Box& box, const Box& whole, int points, double goal,
                  const std::vector<double>& unknowns) const {
  constexpr double most_unseen = 4;
  constexpr int few_points = 3;
  constexpr double rounding = 1e-12;
  Axes axes;
  for (const Watch& watch : watched_) {
    const Axes own = watch.axes & box.axes();
    if ((own & ~axes).none()) continue;
    const auto compared = [&](double value) {
      if (!watch.saturates) return value;
      return std::isinf(value) ? std::copysign(1.0, value) : value / (1 + std::abs(value));
    };
    const auto change_over = [&](const Box& part) {
      const expression::Interval bounds = watch.function.over(part, unknowns)[0];
      return compared(bounds.upper) - compared(bounds.lower);
    };
    // A pole is no pulse: the residual shows it.
    const double possible = change_over(box);
    if (!std::isfinite(possible)) continue;
    const double overall = change_over(whole);
    if (std::isfinite(overall) && possible <= std::max(goal, rounding) * overall) continue;
    Box along = box;
    for (int axis = 0; axis < max_coordinates; ++axis) {
      if (!own[axis]) along = along.slice(axis, box.middle(axis));
    }
    const auto is_seen_by = [&](int count) {
      double least = HUGE_VAL;
      double greatest = -HUGE_VAL;
      for (const Sample& sample : gauss_grid(along, count)) {
        const double value = compared(watch.function.at(sample.point, unknowns)[0]);
        least = std::fmin(least, value);
        greatest = std::fmax(greatest, value);
      }
      return !(possible > most_unseen * (greatest - least) + rounding * std::abs(greatest));
    };
    if (!is_seen_by(few_points) && !is_seen_by(points)) axes |= own;
  }
  return axes;
}

}  // namespace jetpinn::space

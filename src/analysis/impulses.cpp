#include "analysis/impulses.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "problem/formula_source.hpp"

namespace jetpinn::analysis {
namespace {

using expression::Expression;
using expression::Graph;
using expression::Op;
using expression::Program;

Program taylor_program(Graph& graph, int node, int derivatives) {
  std::vector<int> nodes{node};
  for (int j = 0; j < derivatives; ++j) nodes.push_back(graph.along(nodes.back(), 0));
  return {graph, nodes};
}

/// Some functions of the place on both sides of a cut.
class Sides {
 public:
  Sides(const Range& range, const Cut& cut, const std::vector<double>& unknowns)
      : range_(range), cut_(cut), unknowns_(unknowns) {}

  /// 1/|g′| if the delta's operand g has a zero in the cut, and else 0.
  [[nodiscard]] double delta_weight(const Program& taylor) const {
    // An operand that jumps across zero, as one with `mod` does, is this far from it at least.
    constexpr double near_zero = 1e-9;
    const std::vector<double> before = coefficient_values(taylor, cut_.before, unknowns_);
    const std::vector<double> after = coefficient_values(taylor, cut_.after, unknowns_);
    const std::vector<double>& nearer = std::abs(before[0]) < std::abs(after[0]) ? before : after;
    const double distance = std::abs(nearer[0] / nearer[1]);
    const bool crosses = (before[0] >= 0) != (after[0] >= 0);
    const bool fires = distance <= gap() || (crosses && distance <= near_zero * range_.length());
    return fires ? 1 / std::abs(nearer[1]) : 0;
  }

  /// A coefficient's derivatives before the cut, and their jumps. Nothing jumps at an open end.
  [[nodiscard]] std::pair<std::vector<double>, std::vector<double>> jumps(
      const Program& taylor) const {
    constexpr double rounding = 1e-12;
    const double last = range_.upper - (cut_.after - cut_.at) - gap() -
                        8 * std::numeric_limits<double>::epsilon() * std::abs(range_.upper);
    const double outside = range_.periodic ? last : cut_.after;
    std::vector<double> before =
        coefficient_values(taylor, cut_.at > range_.lower ? cut_.before : outside, unknowns_);
    const std::vector<double> after =
        cut_.at < range_.upper ? coefficient_values(taylor, cut_.after, unknowns_) : before;
    std::vector<double> steps(before.size() - 1);
    for (std::size_t j = 0; j < steps.size(); ++j) {
      const double smooth = 2 * gap() * std::max(std::abs(before[j + 1]), std::abs(after[j + 1])) +
                            rounding * std::abs(before[j]);
      if (std::abs(after[j] - before[j]) > smooth) steps[j] = after[j] - before[j];
    }
    before.pop_back();
    return {before, steps};
  }

  [[nodiscard]] double place() const { return cut_.at; }

 private:
  [[nodiscard]] double gap() const { return cut_.after - cut_.before; }

  const Range& range_;
  const Cut& cut_;
  const std::vector<double>& unknowns_;
};

/// Rewrites expressions for one layer.
class LayerWriter {
 public:
  LayerWriter(const Sides& sides, double half_width, int terms) : sides_(sides), terms_(terms) {
    offset_ = layer_.argument({Argument::Kind::coordinate, 0});
    // H = t⁴(35 − 84t + 70t² − 20t³) has three derivatives that vanish at both ends.
    const int t = polynomial({0.5, 0.5 / half_width}, offset_);
    rise_ = polynomial({0, 0, 0, 0, 35, -84, 70, -20}, t);
  }

  /// Whatever is a function of a differentiated coefficient has to follow that one's transition.
  void note_differentiated(const Expression& part) {
    for (const int node : source_.beneath(source_.copy(*part.graph, part.outputs))) {
      if (source_[node].op == Op::derivative) differentiated_.insert(source_[node].b);
    }
  }

  Formula rewritten(const Expression& part) {
    return expression::compile(layer_, rewritten(source_.copy(*part.graph, part.outputs)));
  }

 private:
  int polynomial(const std::vector<double>& coefficients, int x) {
    int sum = layer_.number(0);
    for (auto c = coefficients.rbegin(); c != coefficients.rend(); ++c) {
      sum = layer_.apply(Op::add, layer_.apply(Op::multiply, sum, x),
                         layer_.number(std::isfinite(*c) ? *c : 0));
    }
    return sum;
  }

  int taylor_polynomial(std::vector<double> derivatives) {
    for (std::size_t j = 2; j < derivatives.size(); ++j) derivatives[j] /= std::tgamma(j + 1);
    return polynomial(derivatives, offset_);
  }

  [[nodiscard]] bool is_blended_whole(int node) const {
    if (!source_[node].is_coefficient() || source_[node].has_distribution) return false;
    const std::vector<int> parts = source_.beneath({source_[node].a, source_[node].b});
    return std::none_of(parts.begin(), parts.end(),
                        [&](int part) { return differentiated_.count(part) > 0; });
  }

  std::vector<int> rewritten(const std::vector<int>& nodes) {
    return layer_.copy(source_, nodes, [&](int node) {
      const expression::Node n = source_[node];
      if (n.op == Op::derivative) {
        int result = rewritten({n.b}).front();
        for (int j = 0; j < n.number; ++j) result = layer_.along(result, 0);
        return result;
      }
      if (n.op == Op::delta) {
        const double weight = sides_.delta_weight(taylor_program(source_, n.a, 1));
        return layer_.apply(Op::multiply, layer_.number(weight), layer_.along(rise_, 0));
      }
      if (!is_blended_whole(node)) return -1;
      const auto [before, jumps] = sides_.jumps(taylor_program(source_, node, terms_));
      return layer_.apply(Op::add, taylor_polynomial(before),
                          layer_.apply(Op::multiply, taylor_polynomial(jumps), rise_));
    });
  }

  const Sides& sides_;
  int terms_;
  Graph source_, layer_;
  std::set<int> differentiated_;
  int offset_, rise_;
};

}  // namespace

Impulses::Impulses(const LineSystem& system, int unknowns) : system_(system), frozen_(unknowns) {
  Graph graph;
  std::set<std::pair<int, int>> visited;
  std::vector<int> coefficients;
  const std::function<void(int, int)> visit = [&](int node, int depth) {
    if (node < 0 || !visited.insert({node, depth}).second) return;
    const expression::Node n = graph[node];
    if (n.op == Op::derivative) return visit(n.b, depth + static_cast<int>(n.number));
    if (n.op == Op::delta) {
      sources_.push_back({taylor_program(graph, n.a, 1), depth + 1, true});
    } else if (!n.is_coefficient() || n.has_distribution) {
      visit(n.a, depth);
      return visit(n.b, depth);
    } else if (depth > 0) {
      sources_.push_back({taylor_program(graph, node, depth), depth, false});
    }
    coefficients.push_back(node);
  };
  for (const Equation& equation : system.equations) {
    for (const Expression& part : problem::expressions_in(equation.formula)) {
      for (const int node : graph.copy(*part.graph, part.outputs)) visit(node, 0);
    }
  }
  for (const Source& source : sources_) deepest_ = std::max(deepest_, source.depth);
  for (const Argument& read : Program(graph, coefficients).arguments) {
    if (read.kind == Argument::Kind::unknown) frozen_[read.index] = true;
  }
}

std::optional<Layer> Impulses::layer_at(const Cut& cut, const std::vector<double>& unknowns,
                                        double thinness) const {
  const Sides sides(system_.range, cut, unknowns);
  int order = 0;
  for (const Source& source : sources_) {
    if (source.is_delta) {
      if (sides.delta_weight(source.taylor) != 0) order = std::max(order, source.depth);
      continue;
    }
    const std::vector<double> jumps = sides.jumps(source.taylor).second;
    const auto first = std::find_if(jumps.begin(), jumps.end(), [](double j) { return j != 0; });
    order = std::max(order, static_cast<int>(jumps.end() - first));
  }
  if (order == 0) return std::nullopt;

  // The layer's width is an error of ε. The nth derivative of a jump swings the state by ε^(1−n),
  // which leaves its rounding behind. So for n > 1 they are balanced.
  constexpr double negligible = 1e-24;
  const double share =
      order == 1 ? negligible : std::pow(std::numeric_limits<double>::epsilon(), 1.0 / order);
  Layer layer{thinness * share * system_.range.length(), {}};
  LayerWriter writer(sides, layer.half_width, deepest_);
  for (const Equation& equation : system_.equations) {
    for (const Expression& part : problem::expressions_in(equation.formula))
      writer.note_differentiated(part);
  }
  for (const Equation& equation : system_.equations) {
    layer.equations.push_back(
        {equation.name, problem::rewritten(equation.formula, [&](const Expression& part) {
           return writer.rewritten(part);
         })});
  }
  return layer;
}

}  // namespace jetpinn::analysis

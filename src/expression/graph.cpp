#include "expression/graph.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "expression/operations.hpp"
#include "geometry/landmarks.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::expression {

void Graph::begin_expression() {
  constexpr std::size_t most_operations = 20'000;
  limit_ = std::min(nodes_.size() + most_operations, most_nodes);
}

int Graph::intern(Node node) {
  constexpr int deepest = 1000;
  const auto [entry, is_new] =
      known_.try_emplace({node.op, node.a, node.b, node.number}, nodes_.size());
  if (!is_new) return entry->second;
  node.has_distribution = node.op == Op::derivative || node.op == Op::delta;
  for (const int operand : {node.b, node.a}) {
    if (operand < 0) continue;
    const Node& below = nodes_[operand];
    node.depth = std::max(node.depth, below.depth + 1);
    if (below.field_value >= 0) node.field_value = below.field_value;
    if (below.field >= 0) node.field = below.field;
    node.has_coordinate |= below.has_coordinate;
    node.has_unknown |= below.has_unknown;
    node.has_distribution |= below.has_distribution;
    node.has_state |= below.has_state;
  }
  nodes_.push_back(node);
  if (nodes_.size() > limit_ || node.depth > deepest) {
    throw InputError(
        "the expression is too large: the limits are 20000 operations, 1000 in a chain, and a "
        "million in all");
  }
  return entry->second;
}

int Graph::number(double value) {
  if (!std::isfinite(value))
    throw InputError("a constant part of the expression is not a finite number");
  return intern({Op::number, -1, -1, value});
}

int Graph::argument(const Argument& argument) {
  const auto [first, last] = argument_nodes_.equal_range({argument.kind, argument.index});
  for (auto known = first; known != last; ++known) {
    if (argument_of(known->second) == argument) return known->second;
  }
  const int node = intern({Op::argument, -1, -1, static_cast<double>(arguments_.size())});
  arguments_.push_back(argument);
  argument_nodes_.insert({{argument.kind, argument.index}, node});
  Node& leaf = nodes_[node];
  leaf.has_coordinate = argument.kind == Argument::Kind::coordinate;
  leaf.has_unknown = argument.kind == Argument::Kind::unknown;
  leaf.has_state = !leaf.has_coordinate && !leaf.has_unknown;
  if (is_field(node)) leaf.field = node;
  if (is_field(node) && argument.derivative == Derivative{Partial{}}) leaf.field_value = node;
  return node;
}

int Graph::input(const std::shared_ptr<const Curve>& curve, int coordinate) {
  const auto index = std::find(curves_.begin(), curves_.end(), curve) - curves_.begin();
  if (static_cast<std::size_t>(index) == curves_.size()) curves_.push_back(curve);
  return intern({Op::input, coordinate, -1, static_cast<double>(index)});
}

int Graph::apply(Op op, int a, int b) {
  const auto is = [&](int node, double value) {
    return is_number(node) && nodes_[node].number == value;
  };
  if (op == Op::delta && (nodes_[a].has_state || !nodes_[a].has_coordinate)) {
    throw InputError("delta takes a distance such as x - a, of coordinates and unknowns alone");
  }
  if (is_number(a) && (b < 0 || is_number(b))) {
    double result = 0;
    with_operation<double>(op, [&](auto function) {
      result = function(nodes_[a].number, nodes_[std::max(b, 0)].number);
    });
    return number(result);
  }
  if ((op == Op::add || op == Op::subtract) && is(b, 0)) return a;
  if ((op == Op::multiply || op == Op::divide) && (is(b, 1) || is(a, 0))) return a;
  if (op == Op::add && is(a, 0)) return b;
  if (op == Op::multiply && (is(a, 1) || is(b, 0))) return b;
  // Written so, its kink is found.
  if (op == Op::sqrt && nodes_[a].op == Op::multiply && nodes_[a].a == nodes_[a].b) {
    return apply(Op::abs, nodes_[a].a);
  }
  if (op == Op::power && is(b, 0.5)) return apply(Op::sqrt, a);
  if (op == Op::power && is_number(b)) {
    const double exponent = nodes_[b].number;
    if (exponent == std::floor(exponent) && std::abs(exponent) <= 64) {
      if (exponent < 0) return apply(Op::divide, number(1), apply(op, a, number(-exponent)));
      if (exponent <= 1) return exponent == 0 ? number(1) : a;
      const double half = std::floor(exponent / 2);
      return apply(Op::multiply, apply(op, a, number(half)), apply(op, a, number(exponent - half)));
    }
  }
  return intern({op, a, b});
}

/// The node's partial derivative with respect to its first or second operand.
int Graph::slope(int node, bool second) {
  const Node n = nodes_[node];
  const int one = number(1);
  const auto times = [&](int a, int b) { return apply(Op::multiply, a, b); };
  const auto over = [&](int a, int b) { return apply(Op::divide, a, b); };
  const auto minus = [&](int a) { return times(number(-1), a); };
  switch (n.op) {
    case Op::add:
      return one;
    case Op::subtract:
      return second ? minus(one) : one;
    case Op::multiply:
      return second ? n.a : n.b;
    case Op::divide:
      return over(second ? minus(node) : one, n.b);
    case Op::power:
    case Op::odd_power: {
      const int size = apply(Op::abs, n.a);
      if (second) return times(node, apply(Op::log, size));
      return times(n.b,
                   apply(Op::power, n.op == Op::power ? n.a : size, apply(Op::subtract, n.b, one)));
    }
    case Op::min:
    case Op::max: {
      const int order = apply(Op::sign, apply(Op::subtract, n.a, n.b));
      return over(apply((n.op == Op::max) != second ? Op::add : Op::subtract, one, order),
                  number(2));
    }
    case Op::atan2:
      return over(second ? minus(n.a) : n.b, apply(Op::add, times(n.a, n.a), times(n.b, n.b)));
    case Op::sin:
      return apply(Op::cos, n.a);
    case Op::cos:
      return minus(apply(Op::sin, n.a));
    case Op::tan:
      return apply(Op::add, one, times(node, node));
    case Op::tanh: {
      // 1 − tanh² would be all rounding in the tails.
      const int secant = over(one, apply(Op::cosh, n.a));
      return times(secant, secant);
    }
    case Op::asin:
    case Op::acos:
      return over(n.op == Op::asin ? one : minus(one),
                  apply(Op::sqrt, apply(Op::subtract, one, times(n.a, n.a))));
    case Op::atan:
      return over(one, apply(Op::add, one, times(n.a, n.a)));
    case Op::erf:
    case Op::erfc:
      return times(number((n.op == Op::erf ? 2 : -2) / std::sqrt(geometry::pi)),
                   apply(Op::exp, minus(times(n.a, n.a))));
    case Op::exp:
      return node;
    case Op::log:
      return over(one, n.a);
    case Op::sqrt:
    case Op::smooth_sqrt:
      return second ? number(0) : over(number(0.5), apply(Op::abs, node));
    case Op::sinh:
    case Op::cosh:
      return apply(n.op == Op::sinh ? Op::cosh : Op::sinh, n.a);
    case Op::abs:
      return apply(Op::sign, n.a);
    case Op::input: {
      std::shared_ptr<const Curve>& derivative = curve_slopes_[n.number];
      if (!derivative) derivative = std::make_shared<const Curve>(curve_of(node)->derivative());
      return input(derivative, n.a);
    }
    default:
      return number(0);
  }
}

/// `leaf` gives the derivative of each argument, and of any other node that it knows better.
int Graph::chain_rule(int node, const Replace& leaf, std::map<int, int>& known) {
  if (const auto found = known.find(node); found != known.end()) return found->second;
  if (const int direct = leaf(node); direct >= 0) return known[node] = direct;
  if (nodes_[node].op == Op::derivative) return chain_rule(nodes_[node].a, leaf, known);
  int sum = number(0);
  for (const bool second : {false, true}) {
    const int operand = second ? nodes_[node].b : nodes_[node].a;
    if (operand < 0) continue;
    const int inner = chain_rule(operand, leaf, known);
    if (inner != number(0))
      sum = apply(Op::add, sum, apply(Op::multiply, slope(node, second), inner));
  }
  return known[node] = sum;
}

int Graph::along(int node, int axis) {
  std::map<int, int> known;
  const auto leaf = [&](int at) {
    if (nodes_[at].op == Op::floor && nodes_[at].has_state)
      throw InputError("floor or mod of a field cannot be differentiated");
    if (nodes_[at].op != Op::argument) return -1;
    Argument read = argument_of(at);
    if (read.kind == Argument::Kind::normal)
      throw InputError("a normal derivative cannot be differentiated");
    if (!is_field(at)) return number(read == Argument{Argument::Kind::coordinate, axis} ? 1 : 0);
    for (Partial& part : read.derivative) {
      ++part.orders[axis];
      if (total_order(part.orders) > max_order)
        throw InputError("derivatives go up to order four in total");
    }
    return argument(read);
  };
  return chain_rule(node, leaf, known);
}

int Graph::differentiated(int node, int axis) {
  const int value = along(node, axis);
  const Node quantity = nodes_[node];
  if (quantity.op == Op::argument) return value;
  const double digit = std::pow(max_order + 1, axis);
  if (quantity.op != Op::derivative) return intern({Op::derivative, value, node, digit});
  if (total_order(orders_of(node)) == max_order)
    throw InputError("derivatives go up to order four in total");
  return intern({Op::derivative, value, quantity.b, quantity.number + digit});
}

MultiIndex Graph::orders_of(int node) const {
  MultiIndex orders{};
  auto digits = static_cast<int>(nodes_[node].number);
  for (int axis = 0; digits > 0; ++axis, digits /= max_order + 1)
    orders[axis] = digits % (max_order + 1);
  return orders;
}

int Graph::partial(int node, int with_respect_to) {
  std::map<int, int> known;
  const auto leaf = [&](int at) {
    return nodes_[at].op == Op::argument ? number(at == with_respect_to ? 1 : 0) : -1;
  };
  return chain_rule(node, leaf, known);
}

std::vector<int> Graph::copy(const Graph& from, const std::vector<int>& nodes,
                             const Replace& replace) {
  std::map<int, int> copies{{-1, -1}};
  const std::function<int(int)> visit = [&](int node) {
    if (const auto found = copies.find(node); found != copies.end()) return found->second;
    if (const int other = replace ? replace(node) : -1; other >= 0) return copies[node] = other;
    const Node n = from[node];
    if (n.op == Op::number) return number(n.number);
    if (n.op == Op::argument) return argument(Argument(from.argument_of(node)));
    const int a = visit(n.a);
    const int b = visit(n.b);
    if (n.op == Op::input) return input(std::shared_ptr(from.curve_of(node)), a);
    return copies[node] =
               n.op == Op::derivative ? intern({n.op, a, b, n.number}) : apply(n.op, a, b);
  };
  std::vector<int> result(nodes.size());
  std::transform(nodes.begin(), nodes.end(), result.begin(), visit);
  return result;
}

std::vector<int> Graph::beneath(const std::vector<int>& nodes) const {
  std::set<int> found;
  for (std::vector<int> open = nodes; !open.empty();) {
    const int node = open.back();
    open.pop_back();
    if (node >= 0 && found.insert(node).second) {
      open.insert(open.end(), {nodes_[node].a, nodes_[node].b});
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace jetpinn::expression

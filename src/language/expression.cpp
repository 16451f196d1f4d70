#include "language/expression.hpp"

#include <algorithm>
#include <cmath>

#include "jetpinn/error.hpp"
#include "language/operations.hpp"

namespace jetpinn::language {

int Graph::intern(Node node) {
  constexpr std::size_t most_nodes = 20'000;
  constexpr int deepest = 1000;
  const auto [entry, is_new] =
      known_.try_emplace({node.op, node.a, node.b, node.number}, nodes_.size());
  if (!is_new) return entry->second;
  for (const int operand : {node.b, node.a}) {
    if (operand < 0) continue;
    node.depth = std::max(node.depth, nodes_[operand].depth + 1);
    if (nodes_[operand].field_value >= 0) node.field_value = nodes_[operand].field_value;
  }
  nodes_.push_back(node);
  if (nodes_.size() > most_nodes || node.depth > deepest) {
    throw InputError(
        "the expression is too large: the limits are 20000 operations, 1000 in a chain");
  }
  return entry->second;
}

int Graph::number(double value) {
  if (!std::isfinite(value))
    throw InputError("a constant part of the expression is not a finite number");
  return intern({Op::number, -1, -1, value});
}

int Graph::argument(const Argument& argument) {
  const auto index = std::find(arguments_.begin(), arguments_.end(), argument) - arguments_.begin();
  if (static_cast<std::size_t>(index) == arguments_.size()) arguments_.push_back(argument);
  const int node = intern({Op::argument, -1, -1, static_cast<double>(index)});
  if (is_field(node) && argument.derivative == Derivative{Partial{}})
    nodes_[node].field_value = node;
  return node;
}

int Graph::input(int index, int coordinate) {
  return intern({Op::input, coordinate, -1, static_cast<double>(index)});
}

int Graph::apply(Op op, int a, int b) {
  const auto is = [&](int node, double value) {
    return is_number(node) && nodes_[node].number == value;
  };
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
    case Op::odd_power:
      return second ? times(node, apply(Op::log, apply(Op::abs, n.a)))
                    : over(times(n.b, node), n.a);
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
    case Op::tanh:
      return apply(n.op == Op::tan ? Op::add : Op::subtract, one, times(node, node));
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
    case Op::input:
      throw InputError("a measured input cannot be differentiated");
    default:
      return number(0);
  }
}

template <class Leaf>
int Graph::differentiate(int node, const Leaf& leaf, std::map<int, int>& known) {
  if (nodes_[node].op == Op::argument) return leaf(node);
  if (const auto found = known.find(node); found != known.end()) return found->second;
  int sum = number(0);
  for (const bool second : {false, true}) {
    const int operand = second ? nodes_[node].b : nodes_[node].a;
    if (operand < 0) continue;
    const int inner = differentiate(operand, leaf, known);
    if (inner != number(0))
      sum = apply(Op::add, sum, apply(Op::multiply, slope(node, second), inner));
  }
  return known[node] = sum;
}

int Graph::along(int node, int axis) {
  std::map<int, int> known;
  const auto leaf = [&](int at) {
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
  return differentiate(node, leaf, known);
}

int Graph::partial(int node, int with_respect_to) {
  std::map<int, int> known;
  return differentiate(
      node, [&](int at) { return number(at == with_respect_to ? 1 : 0); }, known);
}

}  // namespace jetpinn::language

#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "jetpinn/formula.hpp"

namespace jetpinn::language {

enum class Op : std::uint8_t {
  number,
  argument,
  input,
  add,
  subtract,
  multiply,
  divide,
  power,
  /// sign(a)·|a|^b: a fractional power of a field, which may dip below zero while it trains
  odd_power,
  /// √a, rounded within b of zero
  smooth_sqrt,
  min,
  max,
  atan2,
  sin,
  cos,
  tan,
  exp,
  log,
  sqrt,
  tanh,
  sinh,
  cosh,
  abs,
  sign,
};

/// Operands come before the nodes that use them.
struct Node {
  Op op = Op::number;
  int a = -1;
  int b = -1;
  /// The number itself, or the index of the argument or input.
  double number = 0;
  int depth = 0;
  /// The first argument beneath it that is a field's value, or −1.
  int field_value = -1;
};

/// Expressions as one graph, in which equal parts are one node and constants are folded.
class Graph {
 public:
  int number(double value);
  int argument(const Argument& argument);
  int input(int index, int coordinate);
  int apply(Op op, int a, int b = -1);

  /// The derivative along a coordinate.
  int along(int node, int axis);
  /// The partial derivative with respect to one argument node.
  int partial(int node, int with_respect_to);

  [[nodiscard]] const Node& operator[](int node) const { return nodes_[node]; }
  [[nodiscard]] const Argument& argument_of(int node) const {
    return arguments_[static_cast<std::size_t>(nodes_[node].number)];
  }
  [[nodiscard]] bool is_number(int node) const {
    return node >= 0 && nodes_[node].op == Op::number;
  }
  [[nodiscard]] bool is_field(int node) const {
    return nodes_[node].op == Op::argument && argument_of(node).kind == Argument::Kind::field;
  }

 private:
  template <class Leaf>
  int differentiate(int node, const Leaf& leaf, std::map<int, int>& known);
  int slope(int node, bool second);
  int intern(Node node);

  std::vector<Node> nodes_;
  std::vector<Argument> arguments_;
  std::map<std::tuple<Op, int, int, double>, int> known_;
};

}  // namespace jetpinn::language

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "expression/curve.hpp"
#include "jetpinn/formula.hpp"

namespace jetpinn::expression {

enum class Op : std::uint8_t {
  number,
  argument,
  input,
  /// A derivative of `b`, whose orders are the digits of `number`: on a line, just the order. Its
  /// value `a` leaves out what the jumps of `b` add.
  derivative,
  /// Dirac's delta. As a value it is zero.
  delta,
  add,
  subtract,
  multiply,
  divide,
  power,
  /// sign(a)·|a|^b: a fractional power of a field, which may dip below zero while it is sought
  odd_power,
  /// √a, rounded within b of zero
  smooth_sqrt,
  min,
  max,
  atan2,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  exp,
  log,
  sqrt,
  tanh,
  sinh,
  cosh,
  erf,
  erfc,
  abs,
  sign,
  step,
  floor,
};

/// Operands come before the nodes that use them.
struct Node {
  Op op = Op::number;
  int a = -1;
  int b = -1;
  /// The number itself, a derivative's order, or the index of the argument or input.
  double number = 0;
  int depth = 0;
  /// The first argument beneath it that is a field's value, and that is any derivative of a field
  /// or its value; or −1.
  int field_value = -1;
  int field = -1;
  bool has_coordinate = false;
  bool has_unknown = false;
  /// A derivative or a delta is beneath it.
  bool has_distribution = false;
  /// It reads a field, a smoothing width or a normal, and so is not known from the place alone.
  bool has_state = false;

  /// A known function of the place, once the unknowns are given.
  [[nodiscard]] bool is_coefficient() const { return has_coordinate && !has_state; }
};

/// Expressions as one graph, in which equal parts are one node and constants are folded.
class Graph {
 public:
  /// Gives the new node for one of another graph, or −1 to have it copied.
  using Replace = std::function<int(int node)>;

  int number(double value);
  int argument(const Argument& argument);
  int input(const std::shared_ptr<const Curve>& curve, int coordinate);
  int apply(Op op, int a, int b = -1);

  /// The derivative along a coordinate, between the node's jumps.
  int along(int node, int axis);
  /// The same in the sense of distributions: the result remembers what was differentiated.
  int differentiated(int node, int axis);
  /// The partial derivative with respect to one argument node.
  int partial(int node, int with_respect_to);

  /// Copies nodes of a graph, which may be this one, and what is beneath them.
  std::vector<int> copy(const Graph& from, const std::vector<int>& nodes,
                        const Replace& replace = {});
  /// The nodes and all beneath them, operands first.
  [[nodiscard]] std::vector<int> beneath(const std::vector<int>& nodes) const;
  /// From here on, refuses more operations than one expression may have.
  void begin_expression();

  [[nodiscard]] const Node& operator[](int node) const { return nodes_[node]; }
  [[nodiscard]] const Argument& argument_of(int node) const {
    return arguments_[static_cast<std::size_t>(nodes_[node].number)];
  }
  [[nodiscard]] const std::shared_ptr<const Curve>& curve_of(int node) const {
    return curves_[static_cast<std::size_t>(nodes_[node].number)];
  }
  /// Of an `Op::derivative`.
  [[nodiscard]] MultiIndex orders_of(int node) const;
  [[nodiscard]] bool is_number(int node) const {
    return node >= 0 && nodes_[node].op == Op::number;
  }
  [[nodiscard]] bool is_field(int node) const {
    return nodes_[node].op == Op::argument && argument_of(node).kind == Argument::Kind::field;
  }

 private:
  static constexpr std::size_t most_nodes = 1'000'000;

  int chain_rule(int node, const Replace& leaf, std::map<int, int>& known);
  int slope(int node, bool second);
  int intern(Node node);

  std::vector<Node> nodes_;
  std::vector<Argument> arguments_;
  std::vector<std::shared_ptr<const Curve>> curves_;
  /// For a curve's index, its derivative.
  std::map<double, std::shared_ptr<const Curve>> curve_slopes_;
  std::multimap<std::pair<Argument::Kind, int>, int> argument_nodes_;
  std::map<std::tuple<Op, int, int, double>, int> known_;
  std::size_t limit_ = most_nodes;
};

/// Some nodes of a graph, as the outputs of a formula.
struct Expression {
  std::shared_ptr<const Graph> graph;
  std::vector<int> outputs;
};

}  // namespace jetpinn::expression

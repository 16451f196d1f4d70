#pragma once

#include <memory>
#include <vector>

#include "expression/graph.hpp"

namespace jetpinn::expression {

/// Some nodes of a graph as a list of steps.
class Program {
 public:
  Program(const Graph& graph, const std::vector<int>& nodes);

  /// A `Formula::Kernel`: on ceres::Jet, one operation at a time over a tile of points.
  void operator()(int count, const double* given, double* values, double* partials) const;
  /// Every step's value at one point.
  void trace(const double* given, double* results) const;

  /// Operands are positions in this list, and an argument's or input's number is one in its own.
  std::vector<Node> steps;
  std::vector<int> outputs;
  std::vector<Argument> arguments;
  std::vector<std::shared_ptr<const Curve>> inputs;

 private:
  template <int Width>
  void run(int first, int count, const double* given, double* values, double* partials) const;

  /// For each argument, its direction, or −1 if nothing is differentiated with respect to it.
  std::vector<int> directions_;
  int direction_count_ = 0;
};

/// A formula of these nodes, which keeps them for analysis. Sums of one field's derivatives become
/// single channels.
Formula compile(const Graph& graph, const std::vector<int>& outputs);

}  // namespace jetpinn::expression

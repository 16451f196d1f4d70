#pragma once

#include <vector>

#include "expression/enclosure.hpp"
#include "space/box.hpp"

namespace jetpinn::space {

/// Expressions of nothing but the place and the unknowns.
class PlaceFunction {
 public:
  PlaceFunction(const expression::Graph& graph, const std::vector<int>& nodes)
      : program_(graph, nodes) {}

  /// The results last until the calling thread's next call.
  [[nodiscard]] const std::vector<double>& at(const Point& point,
                                              const std::vector<double>& unknowns) const;
  [[nodiscard]] const std::vector<expression::Interval>& over(
      const Box& box, const std::vector<double>& unknowns) const;

  [[nodiscard]] const std::vector<Argument>& arguments() const { return program_.arguments; }

 private:
  expression::Program program_;
};

/// The coordinates that a node reads.
Axes axes_beneath(const expression::Graph& graph, int node);

}  // namespace jetpinn::space

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "jetpinn/problem.hpp"
#include "space/place_function.hpp"

namespace jetpinn::space {

/// A function φ of the place whose sign, or whose whole part, selects a branch of a formula.
struct Switch {
  PlaceFunction level;
  /// φ, then its derivative along each coordinate.
  PlaceFunction slopes;
  Axes axes;
  bool whole_part = false;
  bool in_equations = false;

  [[nodiscard]] bool is_planar() const { return axes.count() == 1; }
  [[nodiscard]] double branch_of(double value) const;
  [[nodiscard]] bool may_switch(const expression::Interval& values) const {
    return !(values.width() >= 0) || branch_of(values.lower) != branch_of(values.upper);
  }

  /// Adds to the ascending `places`, which begin and end the line, those at which the branch
  /// changes between them. False if the search has run out of patience.
  bool add_crossings(Point point, int axis, const std::vector<double>& unknowns,
                     std::vector<double>& places) const;
};

/// Everything in the equations, the conditions and the domain's shape that jumps or has a kink.
class Switches {
 public:
  Switches(const Domain& domain, const std::vector<Term>& terms);

  /// An inner switch comes before those that read it.
  std::vector<Switch> all;
  /// Along each axis, the knots of inputs, and those of the equations' inputs alone.
  std::array<std::vector<double>, max_coordinates> knots, equation_knots;

  /// Each switch's branch at a point.
  [[nodiscard]] std::vector<double> branches(const Point& point,
                                             const std::vector<double>& unknowns) const;
  /// The equations on these branches, as nodes of `into`; nothing outside the domain's shape. Equal
  /// nodes mean one material, on whatever branches.
  [[nodiscard]] std::optional<std::vector<int>> specialised(const std::vector<double>& branches,
                                                            expression::Graph& into) const;

 private:
  void add_switch(int node, bool in_equations, bool differentiated, int dimension);

  expression::Graph graph_;
  /// The shape's indicator, then the equations.
  std::vector<int> outputs_;
  /// For a node that switches, its position in `all`.
  std::map<int, std::size_t> switch_of_;
  std::vector<int> selectors_;
  std::unique_ptr<const PlaceFunction> levels_;
};

}  // namespace jetpinn::space

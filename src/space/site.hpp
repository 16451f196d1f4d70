#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "space/system.hpp"
#include "space/units.hpp"

namespace jetpinn::space {

/// The part of a patch that one material fills. It has units of its own.
struct Cell {
  int material = 0;
  /// The box on which its units are defined.
  Box frame;
  /// As a share of the domain's box, or the slab's.
  double volume = 0;
  /// Empty if it fills its patch. Else it makes the units orthonormal on the cell.
  Matrix recombination{};

  [[nodiscard]] bool is_cut() const { return recombination.size() > 0; }
};

/// The points at which a block of rows is taken.
struct Nodes {
  Sampling sampling;
  /// None within a cell. On a face or a surface, one for all or one for each base sample.
  std::vector<Direction> directions;
  /// The roots of the points' weights, as a unit vector.
  Vector roots;
  /// A box that holds them all.
  Box extent;
  /// They are the Gauss grid of that box, with so many points a side; else 0.
  int grid = 0;
  /// The share of the box that they stand for.
  double share = 1;

  [[nodiscard]] Index size() const { return roots.size(); }
  [[nodiscard]] Point point(Index number, int line_axis) const {
    Point own = sampling.base[number % sampling.base.size()].point;
    if (line_axis >= 0)
      own[line_axis] = sampling.line[number / sampling.base.size()].point[line_axis];
    return own;
  }
};

/// A relation on some nodes, within one cell or between two.
struct Site {
  /// For a side that there is not, or whose fields are those of the slab before.
  static constexpr int no_cell = -1;

  struct Side {
    int cell = no_cell;
    std::shared_ptr<const Table> table{};
  };

  const Relation* relation = nullptr;
  std::shared_ptr<const Nodes> nodes;
  std::array<Side, 2> sides{};
  /// For equations and conditions.
  const Scan* scan = nullptr;
  /// What takes a node to the second side's coordinates, across the ends of a periodic range.
  Point shift{};
  /// On a plane face between cells: an orthonormal basis of the polynomials on the nodes, by
  /// degree.
  std::shared_ptr<const Matrix> projection{};

  [[nodiscard]] bool is_link() const {
    return sides[0].cell != no_cell && sides[1].cell != no_cell;
  }
  [[nodiscard]] bool is_start() const { return sides[0].cell == no_cell; }
};

}  // namespace jetpinn::space

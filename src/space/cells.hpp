#pragma once

#include "jetpinn/detail/flat_cells.hpp"
#include "space/discretization.hpp"

namespace jetpinn::space {

/// How curved switches divide a box among materials.
struct Division {
  /// A point of a surface between two materials, of which the first is within the domain.
  struct Crossing : SurfaceSample {
    std::array<int, 2> materials{};
  };

  Division(const Discretization& d, const Box& box);

  std::vector<const Switch*> active;
  std::vector<Cell> cells;
  /// For each cell.
  std::vector<std::shared_ptr<const Nodes>> interiors;
  /// For each active switch.
  std::vector<std::vector<Crossing>> surfaces;
  /// The way to a point's cell as in `FlatCells`, and for each fork its polynomial on the box.
  std::vector<FlatCells::Fork> forks;
  std::vector<Vector> curves;
  int root = FlatCells::outside;

  /// Or `Site::no_cell`.
  [[nodiscard]] int cell_of(int material) const;
};

}  // namespace jetpinn::space

#pragma once

#include "space/cells.hpp"

namespace jetpinn::space {

/// A box's cells, and every site that needs no other patch. Their cells count from the patch's
/// first, and the first sites are each cell's first equation.
struct Patch : Division {
  /// A point of the domain's boundary, and how many conditions hold there.
  struct Boundary {
    Point point;
    Direction direction;
    int conditions = 0;
  };

  Patch(const Discretization& d, const Box& own_box);

  Box box;
  std::vector<Site> sites;
  std::vector<Boundary> boundary;
};

/// The sites between a patch and its upper neighbour along an axis. Each side's cells count from
/// its own patch's first.
std::vector<Site> sites_between(const Discretization& d, const Patch& below, const Patch& above,
                                int axis);

}  // namespace jetpinn::space

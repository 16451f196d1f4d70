#pragma once

#include "language/reading.hpp"

namespace jetpinn::language {

/// An input along several coordinates, whose table has a value for each node of a grid. It becomes
/// a definition: the sum of the grid's rows, as inputs along the first coordinate, each times the
/// inputs that are 1 at that row and 0 at the others.
void read_grid_input(Reading& reading, const Entry& entry, const Table& table);

}  // namespace jetpinn::language

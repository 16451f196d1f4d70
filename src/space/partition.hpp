#pragma once

#include <functional>
#include <vector>

#include "space/box.hpp"

namespace jetpinn::space {

/// A box, or its two parts along one axis. The leaves are the patches.
struct Partition {
  Box box;
  int axis = 0;
  std::vector<Partition> parts{};
  /// Its parts are never joined again.
  bool is_fixed = false;
  /// Of a leaf, its position among all.
  int index = 0;

  /// Divides the box at the planes, which for each axis run from end to end or are none.
  static Partition grid(const Box& box,
                        const std::array<std::vector<double>, max_coordinates>& planes);

  [[nodiscard]] bool is_leaf() const { return parts.empty(); }
  /// Halves a leaf along each of the axes.
  void split(Axes axes);
  /// In order. It also sets their indices.
  std::vector<Partition*> leaves();
  /// Joins each pair of leaves for which `joins(lower, upper, axis)` holds. False if there is none.
  bool join(const std::function<bool(const Partition&, const Partition&, int)>& joins);
  /// Visits each leaf whose lower face along the axis overlaps this flat box.
  void for_each_above(const Box& face, int along,
                      const std::function<void(const Partition&)>& visit) const;
};

}  // namespace jetpinn::space

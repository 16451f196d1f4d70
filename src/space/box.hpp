#pragma once

#include <bitset>
#include <tuple>

#include "geometry/landmarks.hpp"

namespace jetpinn::space {

using geometry::Point;
using Axes = std::bitset<max_coordinates>;

/// It is flat along an axis on which its ends coincide, as on those that the problem lacks.
struct Box {
  Point lower{};
  Point upper{};

  [[nodiscard]] double width(int axis) const { return upper[axis] - lower[axis]; }
  [[nodiscard]] double middle(int axis) const { return lower[axis] + width(axis) / 2; }
  [[nodiscard]] Point centre() const {
    Point point{};
    for (int axis = 0; axis < max_coordinates; ++axis) point[axis] = middle(axis);
    return point;
  }
  [[nodiscard]] Axes axes() const {
    Axes extended;
    for (int axis = 0; axis < max_coordinates; ++axis) extended[axis] = width(axis) > 0;
    return extended;
  }
  [[nodiscard]] Box slice(int axis, double place) const {
    Box flat = *this;
    flat.lower[axis] = flat.upper[axis] = place;
    return flat;
  }
  [[nodiscard]] Box face(int axis, bool is_upper) const {
    return slice(axis, is_upper ? upper[axis] : lower[axis]);
  }

  /// Flat but along the axis; a point if that is −1.
  [[nodiscard]] Box edge(int axis) const {
    Box line{lower, lower};
    if (axis >= 0) line.upper[axis] = upper[axis];
    return line;
  }

  bool operator==(const Box& other) const { return lower == other.lower && upper == other.upper; }
  bool operator<(const Box& other) const {
    return std::tie(lower, upper) < std::tie(other.lower, other.upper);
  }
};

/// The first of some axes.
inline int first_of(Axes axes) {
  int axis = 0;
  while (axis < max_coordinates && !axes[axis]) ++axis;
  return axis;
}

inline Axes only(int axis) {
  return axis < 0 ? Axes() : Axes().set(axis);
}

}  // namespace jetpinn::space

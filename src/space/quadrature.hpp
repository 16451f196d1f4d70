#pragma once

#include <vector>

#include "space/box.hpp"

// Saye's quadrature on implicitly defined domains. Where each switch is monotone along one axis,
// its surface is a graph over the others. So lines along that axis are cut at the surface, and
// stand on the points of a like rule in one dimension fewer, cut where the surface leaves the box.
namespace jetpinn::space {

class Geometry;
struct Switch;

struct Sample {
  Point point{};
  /// As a share of the box.
  double weight = 1;
};

/// Gauss and Legendre's points on [−1, 1], with weights that sum to 1.
const std::vector<std::array<double, 2>>& gauss_rule(int count);

/// Their product over the axes along which the box is not flat. The first runs fastest.
std::vector<Sample> gauss_grid(const Box& box, int count);

/// Points of the box, of which each stands for a part that no switch divides. A whole line gets
/// `count` of them. With a count of 0, each piece gets its ends and its middle instead.
std::vector<Sample> fill(const Geometry& geometry, const Box& box,
                         const std::vector<const Switch*>& switches, int count);

/// In physical coordinates: a surface's unit normal, and a step to the side that it points to.
struct Direction {
  Point normal{};
  Point nudge{};

  /// Side 0 is behind the surface, and side 1 ahead.
  [[nodiscard]] Point on_side(Point point, int side) const {
    for (int axis = 0; axis < max_coordinates; ++axis) point[axis] += (2 * side - 1) * nudge[axis];
    return point;
  }
  [[nodiscard]] Direction reversed() const {
    return {Direction{{}, normal}.on_side({}, 0), on_side({}, 0)};
  }
};

struct SurfaceSample : Sample {
  Direction direction{};
};

/// Points at which one of the switches switches.
std::vector<SurfaceSample> surface_of(const Geometry& geometry, const Box& box,
                                      const std::vector<const Switch*>& switches,
                                      const Switch& sought, int count);

/// The axes along which to halve the box before the switch's surface is a graph; none if it is one.
Axes axes_to_clear(const Geometry& geometry, const Box& box, const Switch& own);

}  // namespace jetpinn::space

#pragma once

#include <array>
#include <complex>
#include <vector>

#include "jetpinn/geometry.hpp"

namespace jetpinn::geometry {

using Point = std::array<double, max_coordinates>;

inline constexpr double pi = 3.14159265358979323846;

/// The boxes, balls and polygons that a shape is made of.
std::vector<const Shape*> primitives(const Shape& shape);

/// A place in the plane of two coordinates near which fields tend to change fast: a corner of the
/// domain, or a round hole.
struct Landmark {
  std::array<int, 2> axes{};
  std::complex<double> position;
  /// Zero for a corner.
  double radius = 0;
  /// For a corner: the unit vector that halves it, pointing inwards, and its inner angle.
  std::complex<double> bisector = 1;
  double angle = 2 * pi;
  /// The units in which the two coordinates are comparable.
  std::array<double, 2> units{1, 1};

  /// The point as seen from the landmark, with the bisector as the real axis.
  [[nodiscard]] std::complex<double> relative(const double* point) const;
  /// The inverse of `relative`: overwrites the two coordinates.
  void place(std::complex<double> relative, double* point) const;
};

/// Round holes, and the corners of a domain's outline in the plane of `axes`.
std::vector<Landmark> landmarks(const Domain& domain, std::array<int, 2> axes);

/// Moves the points of a share of the set towards the landmarks, where that keeps them inside.
void grade_towards(const Domain& domain, const std::vector<Landmark>& landmarks, Points& points);

}  // namespace jetpinn::geometry

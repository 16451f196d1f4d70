#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "jetpinn/geometry.hpp"

namespace jetpinn::geometry {

using Point = std::array<double, max_coordinates>;

inline constexpr double pi = 3.14159265358979323846;

/// The boxes, balls and polygons that a shape is made of.
std::vector<const Shape*> primitives(const Shape& shape);

/// Whether a point, given to rounding, belongs to the region.
bool covers(const Domain& domain, const Region& region, const double* point);

/// A place near which fields change fast: a corner or a round hole in the plane of two coordinates,
/// or a boundary layer on a face. A layer has one axis, twice, and its thickness as the unit.
struct Landmark {
  enum class Kind : std::uint8_t { corner, hole, layer };

  Kind kind = Kind::corner;
  std::array<int, 2> axes{};
  std::array<double, 2> position{};
  /// Distances along the two axes count in these units, in which the domain is about 1 across.
  std::array<double, 2> units{1, 1};
  double radius = 0;
  /// For a corner: the unit vector that halves it, pointing inwards, and its inner angle.
  std::complex<double> bisector = 1;
  double angle = 2 * pi;

  /// The point as seen from the landmark, with the bisector as the real axis.
  [[nodiscard]] std::complex<double> relative(const double* point) const;
  /// The inverse of `relative`: overwrites two of the point's coordinates.
  [[nodiscard]] Point place(std::complex<double> relative, Point point) const;
};

Point centre(const Domain& domain);

std::vector<Landmark> holes(const Domain& domain);
/// The corners of the domain's outline in one plane, whose two axes are `isotropic` if they measure
/// the same thing. A corner is left out if the angle about it would jump inside the domain.
std::vector<Landmark> corners(const Domain& domain, std::array<int, 2> axes, bool isotropic);

/// Moves two in five of the points close to the landmarks, evenly in the logarithm of the distance.
void crowd_towards(const Domain& domain, const std::vector<Landmark>& landmarks, std::uint64_t seed,
                   Points& points);

}  // namespace jetpinn::geometry

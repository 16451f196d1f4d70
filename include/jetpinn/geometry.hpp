#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/derivative.hpp"
#include "jetpinn/points.hpp"

namespace jetpinn {

/// A handle from `Problem::coordinate`.
struct Coordinate {
  int axis = 0;
};

/// A set of points, defined in some coordinates and extended along the rest, such as time.
struct Shape {
  enum class Kind : std::uint8_t { everything, box, ball, polygon, either, both, without };

  Kind kind = Kind::everything;
  std::vector<Coordinate> axes{};
  /// A box's lower then upper corner; a ball's centre then radius; a polygon's vertices.
  std::vector<double> numbers{};
  std::vector<Shape> parts{};

  [[nodiscard]] bool contains(const double* point) const;
};

Shape interval(Coordinate x, double lower, double upper);
Shape box(std::vector<Coordinate> axes, std::vector<double> lower,
          const std::vector<double>& upper);
Shape disk(Coordinate x, Coordinate y, std::array<double, 2> center, double radius);
Shape ball(std::vector<Coordinate> axes, std::vector<double> center, double radius);
Shape polygon(Coordinate x, Coordinate y, const std::vector<std::array<double, 2>>& vertices);
Shape operator|(Shape a, Shape b);
Shape operator&(Shape a, Shape b);
Shape operator-(Shape a, Shape b);

struct Range {
  std::string name;
  double lower = 0;
  double upper = 1;
  bool periodic = false;

  [[nodiscard]] double length() const { return upper - lower; }
};

/// The part of `shape` that lies within the coordinates' ranges.
struct Domain {
  /// How far outside rounding may put a point, as a share of each range.
  static constexpr double rounding = 1e-5;

  std::vector<Range> ranges;
  Shape shape;

  [[nodiscard]] int dimension() const { return static_cast<int>(ranges.size()); }
  [[nodiscard]] bool is_line() const { return ranges.size() == 1; }
  [[nodiscard]] bool contains(const double* point) const;
  /// Also true just outside, where rounding puts points that were meant for the boundary.
  [[nodiscard]] bool nearly_contains(const double* point) const;
  /// For messages: "x = 0.5, t = 2".
  [[nodiscard]] std::string describe(const double* point) const;
};

/// Where a term holds. By default, the whole domain.
struct Region {
  struct Patch {
    std::array<std::optional<double>, max_coordinates> fixed{};
    std::optional<Shape> surface{};
    Shape within{};
  };

  std::vector<Patch> patches{Patch{}};
  /// If set, exactly these points.
  std::optional<Points> cloud{};
};

/// A face of the domain, or a point, line or plane inside it.
Region at(Coordinate x, double value);
Region at(Coordinate x, const std::vector<double>& values);
Region at(Points cloud);
/// The part of the domain's boundary that lies on the shape's surface.
Region boundary(Shape shape);
Region operator|(Region a, const Region& b);
/// `at(x, 0) & at(y, 1)` is a corner.
Region operator&(const Region& a, const Region& b);
/// `at(x, 0) & interval(y, 0, 0.2)` is part of a face.
Region operator&(Region region, const Shape& shape);

enum class Layout : std::uint8_t {
  graded,           ///< Chebyshev along a line; else low-discrepancy, denser near holes and corners
  low_discrepancy,  ///< evenly dense
  grid,             ///< evenly spaced, boundary included
  random,
};

/// About `count` points of the region, with normals if all of it is boundary. A region of single
/// points gives just those.
Points sample(const Domain& domain, const Region& region, int count, Layout layout,
              std::uint64_t seed = 0);

}  // namespace jetpinn

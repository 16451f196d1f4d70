#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "jetpinn/geometry.hpp"

namespace jetpinn {
namespace {

bool polygon_contains(const std::vector<double>& vertices, double x, double y) {
  bool inside = false;
  for (std::size_t a = 0, b = vertices.size() - 2; a < vertices.size(); b = a, a += 2) {
    if ((vertices[a + 1] > y) == (vertices[b + 1] > y)) continue;
    const double along = (y - vertices[a + 1]) / (vertices[b + 1] - vertices[a + 1]);
    if (x < vertices[a] + along * (vertices[b] - vertices[a])) inside = !inside;
  }
  return inside;
}

Shape primitive(Shape::Kind kind, std::vector<Coordinate> axes, std::vector<double> numbers) {
  if (!std::all_of(numbers.begin(), numbers.end(), [](double v) { return std::isfinite(v); })) {
    throw InputError("a shape's positions and sizes must be finite");
  }
  return {kind, std::move(axes), std::move(numbers)};
}

}  // namespace

bool Shape::contains(const double* point) const {
  const std::size_t count = axes.size();
  const auto x = [&](std::size_t i) { return point[axes[i].axis]; };
  switch (kind) {
    case Kind::box:
      for (std::size_t i = 0; i < count; ++i) {
        if (x(i) < numbers[i] || x(i) > numbers[count + i]) return false;
      }
      return true;
    case Kind::ball: {
      double squared = 0;
      for (std::size_t i = 0; i < count; ++i) squared += (x(i) - numbers[i]) * (x(i) - numbers[i]);
      return squared <= numbers[count] * numbers[count];
    }
    case Kind::polygon:
      return polygon_contains(numbers, x(0), x(1));
    case Kind::either:
      return parts[0].contains(point) || parts[1].contains(point);
    case Kind::both:
      return parts[0].contains(point) && parts[1].contains(point);
    case Kind::without:
      return parts[0].contains(point) && !parts[1].contains(point);
    case Kind::everything:
      break;
  }
  return true;
}

Shape interval(Coordinate x, double lower, double upper) {
  return box({x}, {lower}, {upper});
}

Shape box(std::vector<Coordinate> axes, std::vector<double> lower,
          const std::vector<double>& upper) {
  if (lower.size() != axes.size() ||
      !std::equal(lower.begin(), lower.end(), upper.begin(), upper.end(), std::less<>())) {
    throw InputError("a box needs a lower and a larger upper limit for each of its coordinates");
  }
  lower.insert(lower.end(), upper.begin(), upper.end());
  return primitive(Shape::Kind::box, std::move(axes), std::move(lower));
}

Shape disk(Coordinate x, Coordinate y, std::array<double, 2> center, double radius) {
  return ball({x, y}, {center[0], center[1]}, radius);
}

Shape ball(std::vector<Coordinate> axes, std::vector<double> center, double radius) {
  if (center.size() != axes.size() || axes.size() < 2 || axes.size() > 3 || !(radius > 0)) {
    throw InputError("a disk or ball needs a centre in two or three coordinates and a radius > 0");
  }
  center.push_back(radius);
  return primitive(Shape::Kind::ball, std::move(axes), std::move(center));
}

Shape polygon(Coordinate x, Coordinate y, const std::vector<std::array<double, 2>>& vertices) {
  std::vector<double> numbers;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const bool repeated = vertices[i] == vertices[(i + 1) % vertices.size()];
    if (!repeated) numbers.insert(numbers.end(), vertices[i].begin(), vertices[i].end());
  }
  if (numbers.size() < 6) throw InputError("a polygon needs at least three different vertices");
  return primitive(Shape::Kind::polygon, {x, y}, std::move(numbers));
}

Shape operator|(Shape a, Shape b) {
  return {Shape::Kind::either, {}, {}, {std::move(a), std::move(b)}};
}

Shape operator&(Shape a, Shape b) {
  if (a.kind == Shape::Kind::everything) return b;
  if (b.kind == Shape::Kind::everything) return a;
  return {Shape::Kind::both, {}, {}, {std::move(a), std::move(b)}};
}

Shape operator-(Shape a, Shape b) {
  return {Shape::Kind::without, {}, {}, {std::move(a), std::move(b)}};
}

bool Domain::contains(const double* point) const {
  for (int axis = 0; axis < dimension(); ++axis) {
    if (!(point[axis] >= ranges[axis].lower && point[axis] <= ranges[axis].upper)) return false;
  }
  return shape.contains(point);
}

bool Domain::nearly_contains(const double* point) const {
  if (contains(point)) return true;
  const int neighbours = static_cast<int>(std::pow(3, dimension()));
  for (int neighbour = 0; neighbour < neighbours; ++neighbour) {
    std::array<double, max_coordinates> moved{};
    for (int axis = 0, rest = neighbour; axis < dimension(); ++axis, rest /= 3) {
      moved[axis] = point[axis] + (rest % 3 - 1) * rounding * ranges[axis].length();
    }
    if (contains(moved.data())) return true;
  }
  return false;
}

std::string Domain::describe(const double* point) const {
  std::string text;
  for (int axis = 0; axis < dimension(); ++axis) {
    text += fmt::format("{}{} = {:.6g}", axis > 0 ? ", " : "", ranges[axis].name, point[axis]);
  }
  return text;
}

}  // namespace jetpinn

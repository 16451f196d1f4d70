#include "geometry/landmarks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "geometry/sequence.hpp"

namespace jetpinn::geometry {
namespace {

using Vertex = std::array<double, 2>;

std::vector<Vertex> vertices(const Domain& domain, std::array<int, 2> axes) {
  std::vector<Vertex> found;
  const auto add_box = [&](Vertex lower, Vertex upper) {
    found.insert(found.end(), {lower, {lower[0], upper[1]}, {upper[0], lower[1]}, upper});
  };
  const Range& a = domain.ranges[axes[0]];
  const Range& b = domain.ranges[axes[1]];
  if (!a.periodic && !b.periodic) add_box({a.lower, b.lower}, {a.upper, b.upper});
  for (const Shape* shape : primitives(domain.shape)) {
    if (shape->kind == Shape::Kind::ball || shape->axes.size() != 2) continue;
    const std::size_t first = shape->axes[0].axis == axes[0] ? 0 : 1;
    if (shape->axes[first].axis != axes[0] || shape->axes[1 - first].axis != axes[1]) continue;
    const auto vertex = [&](std::size_t i) {
      return Vertex{shape->numbers[i + first], shape->numbers[i + 1 - first]};
    };
    if (shape->kind == Shape::Kind::box) add_box(vertex(0), vertex(2));
    for (std::size_t i = 0; shape->kind == Shape::Kind::polygon && i < shape->numbers.size();
         i += 2) {
      found.push_back(vertex(i));
    }
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

/// Finds the bisector and the angle from where a tiny circle enters and leaves the domain.
std::optional<Landmark> as_corner(const Domain& domain, Landmark corner) {
  constexpr int steps = 72;
  constexpr double step = 2 * pi / steps;
  const auto inside = [&](double distance, double angle) {
    return domain.contains(corner.place(std::polar(distance, angle), centre(domain)).data());
  };
  std::vector<double> entries;
  std::vector<double> exits;
  for (int i = 0; i < steps; ++i) {
    double before = (i + 0.37) * step;
    double after = before + step;
    const bool was_inside = inside(1e-4, before);
    if (was_inside == inside(1e-4, after)) continue;
    for (int halving = 0; halving < 40; ++halving) {
      const double middle = (before + after) / 2;
      (inside(1e-4, middle) == was_inside ? before : after) = middle;
    }
    (was_inside ? exits : entries).push_back(before);
  }
  if (entries.size() != 1) return std::nullopt;
  const double angle = std::fmod(exits[0] - entries[0] + 2 * pi, 2 * pi);
  const double middle = entries[0] + angle / 2;
  for (int i = 1; i <= 400; ++i) {
    if (inside(0.01 * i, middle + pi)) return std::nullopt;
  }
  corner.angle = angle;
  corner.bisector = std::polar(1.0, middle);
  return corner;
}

double shorter_side(const Domain& domain, std::array<int, 2> axes) {
  return std::min(domain.ranges[axes[0]].length(), domain.ranges[axes[1]].length());
}

bool lies_on_surface(const Domain& domain, const Shape& shape, const double* point) {
  for (int side = 0; side < 2 * domain.dimension(); ++side) {
    Point moved{};
    std::copy_n(point, domain.dimension(), moved.begin());
    moved[side / 2] += (side % 2 == 0 ? 1e-9 : -1e-9) * domain.ranges[side / 2].length();
    if (shape.contains(moved.data()) != shape.contains(point)) return true;
  }
  return false;
}

}  // namespace

std::vector<const Shape*> primitives(const Shape& shape) {
  if (!shape.axes.empty()) return {&shape};
  std::vector<const Shape*> found;
  for (const Shape& part : shape.parts) {
    const std::vector<const Shape*> inner = primitives(part);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

bool covers(const Domain& domain, const Region& region, const double* point) {
  return std::any_of(region.patches.begin(), region.patches.end(), [&](const Region::Patch& patch) {
    for (int axis = 0; axis < domain.dimension(); ++axis) {
      const double gap = std::abs(patch.fixed[axis].value_or(point[axis]) - point[axis]);
      if (gap > 1e-9 * domain.ranges[axis].length()) return false;
    }
    return patch.within.contains(point) &&
           (!patch.surface || lies_on_surface(domain, *patch.surface, point));
  });
}

std::complex<double> Landmark::relative(const double* point) const {
  return std::complex((point[axes[0]] - position[0]) / units[0],
                      (point[axes[1]] - position[1]) / units[1]) *
         std::conj(bisector);
}

Point Landmark::place(std::complex<double> relative, Point point) const {
  relative *= bisector;
  point[axes[0]] = position[0] + units[0] * relative.real();
  point[axes[1]] = position[1] + units[1] * relative.imag();
  return point;
}

Point centre(const Domain& domain) {
  Point point{};
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    point[axis] = domain.ranges[axis].lower + domain.ranges[axis].length() / 2;
  }
  return point;
}

std::vector<Landmark> holes(const Domain& domain) {
  std::vector<Landmark> found;
  for (const Shape* shape : primitives(domain.shape)) {
    if (shape->kind != Shape::Kind::ball || shape->axes.size() != 2) continue;
    const std::array axes{shape->axes[0].axis, shape->axes[1].axis};
    const double unit = shorter_side(domain, axes);
    const Landmark hole{Landmark::Kind::hole,
                        axes,
                        {shape->numbers[0], shape->numbers[1]},
                        {unit, unit},
                        shape->numbers[2] / unit};
    if (!domain.nearly_contains(hole.place(0, centre(domain)).data())) found.push_back(hole);
  }
  return found;
}

std::vector<Landmark> corners(const Domain& domain, std::array<int, 2> axes, bool isotropic) {
  std::array units{domain.ranges[axes[0]].length(), domain.ranges[axes[1]].length()};
  if (isotropic) units.fill(shorter_side(domain, axes));
  std::vector<Landmark> found;
  for (const Vertex& vertex : vertices(domain, axes)) {
    if (const auto corner = as_corner(domain, {Landmark::Kind::corner, axes, vertex, units}))
      found.push_back(*corner);
  }
  return found;
}

void crowd_towards(const Domain& domain, const std::vector<Landmark>& landmarks, std::uint64_t seed,
                   Points& points) {
  constexpr double reach = 0.3;
  constexpr double layer_depth = 10;
  constexpr double nearest_to_corner = 0.003;
  // A hole or a layer gets three turns for each of a corner's.
  std::vector<std::pair<const Landmark*, UnitSequence>> sequences;
  std::vector<std::size_t> turns;
  for (const Landmark& landmark : landmarks) {
    turns.insert(turns.end(), landmark.kind != Landmark::Kind::corner ? 3 : 1, sequences.size());
    sequences.emplace_back(&landmark, UnitSequence(2, 0, Layout::low_discrepancy, ++seed));
  }
  // The sequence's first three fifths stay evenly spread.
  for (std::ptrdiff_t i = points.size() * 3 / 5; !turns.empty() && i < points.size(); ++i) {
    auto& [landmark, sequence] = sequences[turns[i % turns.size()]];
    const Point unit = sequence.next();
    const double nearest = std::max(landmark->radius, nearest_to_corner);
    const double distance = nearest * std::pow(std::max(reach / nearest, 2.0), unit[0]);
    Point point{};
    std::copy_n(points[i], points.dimension, point.begin());
    if (landmark->kind == Landmark::Kind::layer) {
      point[landmark->axes[0]] =
          landmark->position[0] + landmark->units[0] * layer_depth * unit[0] * unit[0];
    } else {
      point = landmark->place(std::polar(distance, (unit[1] - 0.5) * landmark->angle), point);
    }
    if (!domain.contains(point.data())) continue;
    std::copy_n(point.begin(), points.dimension, points.coordinates.begin() + i * points.dimension);
  }
}

}  // namespace jetpinn::geometry

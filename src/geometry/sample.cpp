#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>

#include "geometry/landmarks.hpp"
#include "geometry/sequence.hpp"
#include "jetpinn/error.hpp"
#include "jetpinn/geometry.hpp"

namespace jetpinn {
namespace geometry {
namespace {

/// A smooth piece of a region, as the image of a unit cube.
struct Chart {
  /// Coordinates that run over their whole range; they take the cube's last axes.
  std::vector<int> free_axes;
  int surface_dimension = 0;
  double measure = 1;
  std::function<void(const double* unit, Point& point, Point& normal)> place;

  [[nodiscard]] int dimension() const {
    return surface_dimension + static_cast<int>(free_axes.size());
  }
};

Chart sphere_chart(const Shape& ball) {
  const std::size_t count = ball.axes.size();
  const double radius = ball.numbers[count];
  const auto place = [=, &ball](const double* unit, Point& point, Point& normal) {
    const double height = count == 3 ? 2 * unit[1] - 1 : 0;
    const double ring = std::sqrt(1 - height * height);
    const std::array<double, 3> direction{ring * std::cos(2 * pi * unit[0]),
                                          ring * std::sin(2 * pi * unit[0]), height};
    for (std::size_t i = 0; i < count; ++i) {
      normal[ball.axes[i].axis] = direction[i];
      point[ball.axes[i].axis] = ball.numbers[i] + radius * direction[i];
    }
  };
  return {{}, static_cast<int>(count) - 1, 2 * pi * radius * (count == 3 ? 2 * radius : 1), place};
}

Chart edge_chart(const Shape& polygon, std::size_t vertex) {
  const std::vector<double>& v = polygon.numbers;
  const std::size_t next = (vertex + 2) % v.size();
  const std::complex<double> from(v[vertex], v[vertex + 1]);
  const std::complex<double> along = std::complex<double>(v[next], v[next + 1]) - from;
  const auto place = [=, x = polygon.axes[0].axis, y = polygon.axes[1].axis](
                         const double* unit, Point& point, Point& normal) {
    point[x] = from.real() + unit[0] * along.real();
    point[y] = from.imag() + unit[0] * along.imag();
    normal[x] = along.imag() / std::abs(along);
    normal[y] = -along.real() / std::abs(along);
  };
  return {{}, 1, std::abs(along), place};
}

Chart face_chart(const Shape& box, std::size_t face) {
  const std::size_t count = box.axes.size();
  const auto side = [=, &box](std::size_t i) { return box.numbers[count + i] - box.numbers[i]; };
  double measure = 1;
  for (std::size_t i = 0; i < count; ++i) measure *= i == face % count ? 1 : side(i);
  const auto place = [=, &box](const double* unit, Point& point, Point& normal) {
    for (std::size_t i = 0; i < count; ++i) {
      point[box.axes[i].axis] =
          i == face % count ? box.numbers[face] : box.numbers[i] + *unit++ * side(i);
    }
    normal[box.axes[face % count].axis] = 1;
  };
  return {{}, static_cast<int>(count) - 1, measure, place};
}

std::vector<Chart> surface_charts(const Shape& primitive) {
  if (primitive.kind == Shape::Kind::ball) return {sphere_chart(primitive)};
  std::vector<Chart> charts;
  const bool is_box = primitive.kind == Shape::Kind::box;
  for (std::size_t i = 0; i < primitive.numbers.size(); i += is_box ? 1 : 2) {
    charts.push_back(is_box ? face_chart(primitive, i) : edge_chart(primitive, i));
  }
  return charts;
}

class PatchSampler {
 public:
  PatchSampler(const Domain& domain, const Region::Patch& patch) : domain_(domain), patch_(patch) {
    if (!patch.surface) {
      add_charts({Chart{}}, {});
      return;
    }
    for (const Shape* shape : primitives(*patch.surface))
      add_charts(surface_charts(*shape), shape->axes);
  }

  void append(int count, Layout layout, std::uint64_t seed, Points& points) const {
    std::vector<double> shares;
    double total = 0;
    for (const Chart& chart : charts_) total += chart.measure * shares.emplace_back(yield(chart));
    for (std::size_t i = 0; i < charts_.size(); ++i) {
      if (shares[i] == 0) continue;
      const double candidates = count * charts_[i].measure / total;
      const long wanted = std::max(2L, std::lround(candidates * shares[i]));
      // A circle has no ends to crowd towards.
      const bool round = patch_.surface && charts_.size() == 1 && layout == Layout::graded;
      UnitSequence sequence(charts_[i].dimension(), std::max(2L, std::lround(candidates)),
                            round ? Layout::low_discrepancy : layout, seed + i);
      const long tries = sequence.open_ended() ? 4 * sequence.size() + probes : sequence.size();
      const long enough = sequence.open_ended() ? points.size() + wanted : -1;
      for (long n = 0; n < tries && points.size() != enough; ++n) {
        append_if_inside(charts_[i], sequence.next(), points);
      }
    }
  }

 private:
  static constexpr long probes = 2000;

  void add_charts(const std::vector<Chart>& charts, const std::vector<Coordinate>& own_axes) {
    for (Chart chart : charts) {
      for (int axis = 0; axis < domain_.dimension(); ++axis) {
        const bool own = std::any_of(own_axes.begin(), own_axes.end(),
                                     [&](Coordinate x) { return x.axis == axis; });
        if (own && patch_.fixed[axis]) {
          throw InputError(
              "a shape's boundary cannot be cut at one of the shape's own coordinates");
        }
        if (!own && !patch_.fixed[axis]) chart.free_axes.push_back(axis);
      }
      charts_.push_back(std::move(chart));
    }
  }

  /// The share of the chart that belongs to the patch.
  [[nodiscard]] double yield(const Chart& chart) const {
    const bool plain = domain_.shape.kind == Shape::Kind::everything &&
                       patch_.within.kind == Shape::Kind::everything && !patch_.surface;
    const long tries = plain || chart.dimension() == 0 ? 1 : probes;
    UnitSequence sequence(chart.dimension(), tries, Layout::low_discrepancy, 0);
    Points kept(domain_.dimension(), {});
    for (long n = 0; n < tries; ++n) append_if_inside(chart, sequence.next(), kept);
    return static_cast<double>(kept.size()) / static_cast<double>(tries);
  }

  void append_if_inside(const Chart& chart, const Point& unit, Points& points) const {
    Point point{};
    Point normal{};
    int fixed_count = 0;
    if (chart.place) chart.place(unit.data(), point, normal);
    const double* u = unit.data() + chart.surface_dimension;
    for (const int axis : chart.free_axes) {
      const Range& range = domain_.ranges[axis];
      point[axis] = std::min(range.upper, range.lower + *u++ * range.length());
    }
    for (int axis = 0; axis < domain_.dimension(); ++axis) {
      if (!patch_.fixed[axis]) continue;
      point[axis] = *patch_.fixed[axis];
      if (!chart.place) normal[axis] = 1;
      ++fixed_count;
    }
    if (!patch_.within.contains(point.data())) return;
    const bool has_sides = chart.place || fixed_count == 1;
    const int outwards = has_sides ? outward_sign(point, normal) : 0;
    const bool inside =
        fixed_count > 1 ? domain_.nearly_contains(point.data()) : domain_.contains(point.data());
    if (outwards == 0 && (chart.place || !inside)) return;
    for (int axis = 0; axis < domain_.dimension(); ++axis) {
      points.coordinates.push_back(point[axis]);
      if (outwards != 0) points.normals.push_back(outwards * normal[axis]);
    }
  }

  /// ±1 if the domain lies on just one side of the point, else 0.
  [[nodiscard]] int outward_sign(const Point& point, const Point& normal) const {
    const auto inside = [&](double side) {
      Point moved = point;
      for (int axis = 0; axis < domain_.dimension(); ++axis) {
        moved[axis] += side * 1e-7 * domain_.ranges[axis].length() * normal[axis];
      }
      return static_cast<int>(domain_.contains(moved.data()));
    };
    return inside(-1) - inside(1);
  }

  const Domain& domain_;
  const Region::Patch& patch_;
  std::vector<Chart> charts_;
};

}  // namespace
}  // namespace geometry

Points sample(const Domain& domain, const Region& region, int count, Layout layout,
              std::uint64_t seed) {
  if (region.cloud) return *region.cloud;
  Points points(domain.dimension(), {});
  const int patch_count = static_cast<int>(region.patches.size());
  for (const Region::Patch& patch : region.patches) {
    geometry::PatchSampler(domain, patch).append(count / patch_count, layout, seed, points);
    seed += 1000;
  }
  if (points.normals.size() != points.coordinates.size()) points.normals.clear();
  return points;
}

}  // namespace jetpinn

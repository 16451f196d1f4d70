#include <cmath>
#include <random>

#include "geometry/landmarks.hpp"
#include "jetpinn/error.hpp"
#include "testing.hpp"

using namespace jetpinn;

namespace {

constexpr Coordinate x{0};
constexpr Coordinate y{1};
constexpr Coordinate z{2};

Domain cube(int dimension, Shape shape = {}) {
  return {std::vector<Range>(dimension, {"x", -1, 1}), std::move(shape)};
}

}  // namespace

TEST_CASE("samples lie in the domain, and normals point out of it", "[geometry]") {
  std::mt19937_64 random(GENERATE(range(0, 12)));
  const auto any = [&](double size) { return std::uniform_real_distribution(-size, size)(random); };
  const Shape outline =
      polygon(x, y,
              {{-0.9, -0.8}, {0.9, -0.7 + any(0.2)}, {any(0.3), 0.2}, {0.5, 0.9}, {-0.8, 0.6}}) |
      box({x, y}, {0, -0.3}, {0.7, 0.1 + any(0.2)});
  const Shape hole = random() % 2 == 0 ? disk(x, y, {any(0.5), any(0.5)}, 0.25)
                                       : ball({x, y, z}, {any(0.5), 0, 0}, 0.4);
  const Domain domain = cube(3, outline - hole);
  const Layout layout = GENERATE(Layout::graded, Layout::grid, Layout::random);

  const Points inside = sample(domain, {}, 300, layout);
  CHECK(static_cast<double>(inside.size()) == near(300, layout == Layout::grid ? 0.5 : 0));
  for (std::ptrdiff_t i = 0; i < inside.size(); ++i) REQUIRE(domain.contains(inside[i]));

  const Points edge =
      sample(domain, boundary(outline) | boundary(hole) | at(z, {-1, 1}), 600, layout);
  REQUIRE(edge.normals.size() == edge.coordinates.size());
  for (std::ptrdiff_t i = 0; i < edge.size(); ++i) {
    const double* n = &edge.normals[3 * i];
    REQUIRE(std::hypot(n[0], n[1], n[2]) == near(1, 1e-12));
    for (const double side : {-2e-7, 2e-7}) {
      const std::array moved{edge[i][0] + side * n[0], edge[i][1] + side * n[1],
                             edge[i][2] + side * n[2]};
      REQUIRE(domain.contains(moved.data()) == (side < 0));
    }
  }
}

TEST_CASE("low-discrepancy points measure an area", "[geometry]") {
  const Points points = sample(cube(2), {}, 4000, Layout::low_discrepancy);
  const Shape lens = disk(x, y, {0, 0}, 0.8) & interval(x, 0, 1);
  double share = 0;
  for (std::ptrdiff_t i = 0; i < points.size(); ++i)
    share += lens.contains(points[i]) ? 1.0 / 4000 : 0;
  CHECK(4 * share == near(geometry::pi * 0.64 / 2, 0.01));
}

TEST_CASE("regions combine into points, parts of faces and inner planes", "[geometry]") {
  CHECK(sample(cube(2), at(x, 0) & at(y, 1), 50, Layout::graded).coordinates ==
        std::vector{0.0, 1.0});
  CHECK(sample(cube(1), at(x, {-1, 1}), 50, Layout::graded).normals == std::vector{-1.0, 1.0});
  CHECK(sample(cube(2), at(x, 0.5), 50, Layout::graded).normals.empty());
  CHECK(sample(cube(2), at(x, 1.5), 50, Layout::graded).size() == 0);
  const Points part = sample(cube(2), at(x, 1) & interval(y, 0, 0.2), 50, Layout::random);
  CHECK(part.size() == 50);
  for (std::ptrdiff_t i = 0; i < part.size(); ++i) REQUIRE(part[i][1] == within(0.1, 0.1));
  CHECK_THROWS_AS(disk(x, y, {0, 0}, -1), InputError);
  CHECK_THROWS_AS(polygon(x, y, {{0, 0}, {1, 1}}), InputError);
}

TEST_CASE("an L shape has one re-entrant corner", "[geometry]") {
  const Domain domain = cube(2, Shape() - box({x, y}, {0, 0}, {2, 2}));
  std::vector<geometry::Landmark> corners = geometry::corners(domain, {0, 1}, true);
  const auto convex = [](const geometry::Landmark& corner) { return corner.angle < geometry::pi; };
  corners.erase(std::remove_if(corners.begin(), corners.end(), convex), corners.end());
  REQUIRE(corners.size() == 1);
  CHECK(corners[0].angle == near(1.5 * geometry::pi, 1e-9));
  CHECK(std::arg(corners[0].bisector) == near(-0.75 * geometry::pi, 1e-9));
}

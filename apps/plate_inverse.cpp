// A heated plate whose top edge is unknown: ∇²T = 0.

#include <array>
#include <cmath>

#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

/// The field of one edge at 1 and the others at 0, at this place along it and depth from it.
double edge_field(double along, double depth) {
  constexpr double pi = 3.14159265358979323846;
  // The Fourier series, summed in closed form for each reflection in the far edge.
  const auto strip = [=](double distance) {
    return 2 / pi * std::atan2(std::cos(pi * along / 2), std::sinh(pi * distance / 2));
  };
  double sum = 0;
  for (int reflection = 0; reflection < 8; ++reflection) {
    sum += strip(depth + 4 * reflection) - strip(4 - depth + 4 * reflection);
  }
  return sum;
}

Points sensors() {
  Points points(2, {});
  for (const int i : {15, 50, 85}) {
    for (const int j : {15, 50, 85}) {
      points.coordinates.insert(points.coordinates.end(), {2.0 * i / 99 - 1, 2.0 * j / 99 - 1});
    }
  }
  return points;
}

void build(front::Lab& lab) {
  const double left = lab.setting("T_left", 0.5);
  const double right = lab.setting("T_right", 1);
  const double bottom = lab.setting("T_bottom", 0);
  Problem& problem = lab.problem;
  const Coordinate x = problem.coordinate("x", -1, 1);
  const Coordinate y = problem.coordinate("y", -1, 1);
  const Field T = problem.field("T");
  const Region top = at(y, 1);

  problem.equation("Laplace", laplacian(T, {x, y}));
  problem.condition("the left edge", at(x, -1), T, {left});
  problem.condition("the right edge", at(x, 1), T, {right});
  problem.condition("the bottom edge", at(y, -1), T, {bottom});
  if (lab.name == "prior") {
    const Unknown level = priors::constant(problem, "T_top", T, top);
    problem.unknowns[level.index].start = lab.setting("T_top", (left + right + bottom) / 3);
  }
  if (lab.name == "data" && !lab.published)
    priors::smooth(problem, T, {x}, top).name += " on the top edge";
  lab.profiles = {{"The top edge", T, top}};

  const auto truth = [=](const double* at) {
    return left * edge_field(at[1], 1 + at[0]) + right * edge_field(at[1], 1 - at[0]) +
           bottom * edge_field(at[0], 1 + at[1]);
  };
  if (lab.name != "no-data")
    lab.observe(T, [&] { return Readings{sensors(), front::tabulate(sensors(), truth)}; });
  const Points inside = sample(problem.domain, {}, 5000, Layout::low_discrepancy, 1);
  const Points edge = sample(problem.domain, top & interval(x, -0.999, 0.999), 200, Layout::grid);
  lab.score({"T", T, inside, front::tabulate(inside, truth)});
  lab.score({"top_edge", T, edge, front::tabulate(edge, truth), true});

  if (!lab.published) return;
  lab.follow_recipe(
      {{256, 256, 256, 256}, Activation::tanh, Activation::identity, Initialization::glorot_normal},
      1e-4, 20001);
  lab.options.points = 10000;
  for (Term& term : problem.terms) {
    if (term.role == Term::Role::condition) term.points = 100;
  }
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main(
      {"plate_inverse",
       "Recovers the temperature of a plate's top edge. --set takes T_left, T_right, "
       "T_bottom and the start T_top.",
       {"prior", "data", "no-data"},
       {"x", "y"},
       {"T"},
       build},
      argc, argv);
}

// Unsteady flow through a cavity, from scattered velocities alone:
// u_t + C1(u·∇)u + ∇p − C2∇²u = 0, ∇·u = 0.

#include <array>

#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

/// One component w of the momentum equation, for the velocity (u, v).
Formula momentum(const Formula& C1, const Formula& C2, const Field& u, const Field& v,
                 const Field& w, const Field& pressure_slope) {
  const Coordinate x{0};
  const Coordinate y{1};
  const Coordinate t{2};
  const auto balance = [](auto c1, auto c2, auto a, auto b, auto wt, auto wx, auto wy, auto slope,
                          auto lap) { return wt + c1 * (a * wx + b * wy) + slope - c2 * lap; };
  return formula(balance, C1, C2, u, v, w.d(t), w.d(x), w.d(y), pressure_slope,
                 laplacian(w, {x, y}));
}

void build(front::Lab& lab) {
  Problem& problem = lab.problem;
  const double side = lab.setting("L", 1, positive);
  const Coordinate x = problem.coordinate("x", 0, side);
  const Coordinate y = problem.coordinate("y", 0, side);
  const Coordinate t = problem.coordinate("t", 0, lab.setting("T", 6, positive));
  const Field u = problem.field("u");
  const Field v = problem.field("v");
  const Field p = problem.field("p");
  const Formula C1 = lab.sought("C1", 1, 0.8, positive);
  const Formula C2 = lab.sought("C2", 1.0 / 300, lab.published ? 1.0 / 300 : 0.01, positive);

  const std::string folder = "cavity-" + lab.name;
  lab.observe({u, v}, [&] {
    Readings readings = lab.shipped(folder + "/sensors.csv", {"u", "v"});
    if (!lab.published) return readings;
    constexpr std::size_t used = 5000;
    readings.points.coordinates.resize(3 * used);
    readings.values.resize(2 * used);
    return readings;
  });
  if (!lab.table) {
    const Readings velocity = lab.shipped(folder + "/field.csv", {"u", "v"});
    lab.score({"velocity", {u, v}, velocity.points, velocity.values});
  }

  if (!lab.published) {
    problem.equation("Navier-Stokes",
                     {momentum(C1, C2, u, v, u, p.d(x)), momentum(C1, C2, u, v, v, p.d(y)),
                      formula([](auto ux, auto vy) { return ux + vy; }, u.d(x), v.d(y))});
    return;
  }
  const Field psi = problem.field("psi");
  const Field a = psi.d(y);
  const Field b = -1.0 * psi.d(x);
  const auto minus = [](auto first, auto second) { return first - second; };
  Term& flow = problem.equation(
      "Navier-Stokes", {momentum(C1, C2, a, b, a, p.d(x)), momentum(C1, C2, a, b, b, p.d(y)),
                        formula(minus, u, a), formula(minus, v, b)});
  Points points = sample(problem.domain, {}, 700, Layout::low_discrepancy);
  for (const auto& [region, count] :
       {std::pair(at(x, {0, side}) | at(y, {0, side}), 200), {at(t, 0), 100}}) {
    const std::vector<double> more =
        sample(problem.domain, region, count, Layout::low_discrepancy).coordinates;
    points.coordinates.insert(points.coordinates.end(), more.begin(), more.end());
  }
  flow.region = at(points);
  lab.follow_recipe({std::vector<int>(6, 50), Activation::tanh, Activation::identity,
                     Initialization::glorot_uniform},
                    1e-3, 10000);
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main(
      {"cavity_inverse",
       "Finds the coefficients C1 and C2 of an unsteady flow from its velocities. "
       "--set takes C1, C2, the side L and the last time T.",
       {"peak-1", "peak-5"},
       {"x", "y", "t"},
       {"u", "v"},
       build},
      argc, argv);
}

// Steady flow past a cylinder in a channel: ρ(u·∇)u + ∇p − μ∇²u = 0, ∇·u = 0.

#include <array>

#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

void build(front::Lab& lab) {
  Problem& problem = lab.problem;
  const Coordinate x = problem.coordinate("x", -0.5, 1.5);
  const Coordinate y = problem.coordinate("y", -0.5, 0.5);
  const double radius = lab.setting("radius", 0.05, {0, 0.5});
  const double inflow = lab.setting("U", 1, positive);
  if (!lab.table && (radius != 0.05 || inflow != 1)) {
    throw InputError(
        "--set: the lab's readings are for radius = 0.05 and U = 1; give your own with --data");
  }
  const Shape cylinder = disk(x, y, {0, 0}, radius);
  problem.domain.shape = Shape() - cylinder;
  const Field u = problem.field("u");
  const Field v = problem.field("v");
  const Field p = problem.field("p");
  const Formula rho = lab.sought("rho", 1, 1, positive);
  const Formula mu = lab.sought("mu", 0.01, 1, positive);

  const auto flow = [](auto density, auto viscosity, auto a, auto b, auto ax, auto ay, auto bx,
                       auto by, auto px, auto py, auto lap_a, auto lap_b) {
    return std::array{density * (a * ax + b * ay) + px - viscosity * lap_a,
                      density * (a * bx + b * by) + py - viscosity * lap_b, ax + by};
  };
  problem.equation("Navier-Stokes",
                   formula(flow, rho, mu, u, v, u.d(x), u.d(y), v.d(x), v.d(y), p.d(x), p.d(y),
                           laplacian(u, {x, y}), laplacian(v, {x, y})));
  Term& inlet = problem.condition("the inlet", at(x, -0.5), {u, v}, {inflow, 0});
  Term& outlet = problem.condition("the outlet", at(x, 1.5), {v, p});
  Term& walls = problem.condition("no slip", at(y, {-0.5, 0.5}) | boundary(cylinder), {u, v});

  const bool with_pressure = lab.name == "data";
  Term& readings =
      with_pressure
          ? lab.observe({u, v, p},
                        [&] { return lab.shipped("cylinder/sensors.csv", {"u", "v", "p"}); })
          : lab.observe({u, v}, [&] { return lab.shipped("cylinder/sensors.csv", {"u", "v"}); });
  if (!lab.table) {
    const Readings velocity = lab.shipped("cylinder/field.csv", {"u", "v"});
    const Readings pressure = lab.shipped("cylinder/field.csv", {"p"});
    lab.score({"velocity", {u, v}, velocity.points, velocity.values});
    lab.score({"p", p, pressure.points, pressure.values});
  }

  if (!lab.published) return;
  lab.follow_recipe(
      {{256, 256, 256, 256}, Activation::tanh, Activation::identity, Initialization::glorot_normal},
      1e-4, 50001);
  lab.options.points = 19692;
  inlet.points = outlet.points = 100;
  walls.points = 600;
  readings.weight = 10;
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main(
      {"cylinder_inverse",
       "Finds a fluid's density rho and viscosity mu from its flow past a cylinder. "
       "--set takes rho, mu, the inflow U and the radius.",
       {"data", "velocities"},
       {"x", "y"},
       {"u", "v", "p"},
       build},
      argc, argv);
}

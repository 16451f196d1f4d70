// A tank that drains through an outlet: h' = −C·√h.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

void derive_discharge_coefficient(front::Lab& lab, const Formula& C) {
  const double tank_area = lab.setting("A_t", 0, positive);
  const double outlet_area = lab.setting("A_o", 0, positive);
  const double g = lab.setting("g", 9.81, positive);
  if (tank_area == 0 && outlet_area == 0) return;
  if (tank_area == 0 || outlet_area == 0) throw InputError("--set: C_d needs both A_t and A_o");
  const double factor = tank_area / (outlet_area * std::sqrt(2 * g));
  lab.problem.derive("C_d", formula([=](auto c) { return factor * c; }, C));
}

void build(front::Lab& lab) {
  const double h0 = lab.setting("h0", lab.largest_reading(1), positive);
  const double end = lab.setting("T", lab.last_reading(2), positive);
  lab.refuse_far_above(h0, "the first level; give that as --set h0=...");
  if (lab.table) lab.notes.emplace_back("The tank starts at t = 0.");

  Problem& problem = lab.problem;
  const Coordinate t = problem.coordinate("t", 0, end);
  const Field h = problem.field("h");
  const Formula C = lab.sought("C", 1, 0.5, positive);

  const auto outflow = [published = lab.published](auto rate, auto c, auto level, double width) {
    if (!published) return rate + c * smooth_sqrt(level, width);
    return rate + c * sqrt((level.a > 0 ? level : 0.0 * level) + 1e-8);
  };
  problem.equation("outflow", formula(outflow, h.d(t), C, h, Smoothing{h}));
  const auto miss = [](auto level, auto first) { return level - first; };
  problem.condition("the start", at(t, 0), formula(miss, h, lab.first_level("h0", h0, positive)));
  derive_discharge_coefficient(lab, C);

  const double true_c = lab.name == "forward" ? lab.setting("C", 1) : 1;
  const auto truth = [=](const double* at) {
    return std::pow(std::max(std::sqrt(h0) - true_c * *at / 2, 0.0), 2);
  };
  if (lab.name == "data") {
    lab.observe(h, [&] {
      const Points sensors = evenly_spaced(0.1 * end, 0.8 * end, 9);
      return Readings{sensors, lab.with_noise(front::tabulate(sensors, truth), 0.01 * h0)};
    });
  }
  const Points grid = evenly_spaced(0, end, 500);
  lab.score({"h", h, grid, front::tabulate(grid, truth)});

  if (!lab.published) return;
  lab.follow_recipe(
      {{32, 32, 32, 32}, Activation::tanh, Activation::identity, Initialization::fan_in_uniform},
      1e-3, 5001);
  lab.options.points = 100;
  lab.options.layout = Layout::random;
  lab.options.redraw = true;
  if (lab.name == "data") lab.then_lbfgs();
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main(
      {"tank_inverse",
       "Finds a tank's outflow constant C from its level. --set takes C, the first "
       "level h0, the last time T, and A_t, A_o and g for the discharge coefficient.",
       {"data", "forward", "no-data"},
       {"t"},
       {"h"},
       build},
      argc, argv);
}

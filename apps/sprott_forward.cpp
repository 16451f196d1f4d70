// Sprott's chaotic system: x' = y + a·x·y + x·z, y' = 1 − b·x² + y·z, z' = x − x² − y².

#include <array>

#include "front/integrate.hpp"
#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

void build(front::Lab& lab) {
  const double a = lab.setting("a", 2.07);
  const double b = lab.setting("b", 1.79);
  const double end = lab.setting("T", 20, {0, 1e4});
  const std::array start{lab.setting("x0", lab.first_reading("x", 0.63)),
                         lab.setting("y0", lab.first_reading("y", 0.47)),
                         lab.setting("z0", lab.first_reading("z", -0.54))};
  const auto rates = [=](auto x, auto y, auto z) {
    return std::array{y + a * x * y + x * z, 1.0 - b * x * x + y * z, x - x * x - y * y};
  };

  // No one network holds so long an orbit.
  lab.options.method = Method::automatic;
  Problem& problem = lab.problem;
  const Coordinate t = problem.coordinate("t", 0, end);
  const Field x = problem.field("x");
  const Field y = problem.field("y");
  const Field z = problem.field("z");
  const auto flow = [=](auto dx, auto dy, auto dz, auto... state) {
    const auto slope = rates(state...);
    return std::array{dx - slope[0], dy - slope[1], dz - slope[2]};
  };
  problem.equation("the flow", formula(flow, x.d(t), y.d(t), z.d(t), x, y, z));
  if (lab.table) {
    const auto miss = [](auto level, auto first) { return level - first; };
    problem.condition("the start", at(t, 0),
                      Formula(std::vector{formula(miss, x, lab.first_level("x0", start[0], {})),
                                          formula(miss, y, lab.first_level("y0", start[1], {})),
                                          formula(miss, z, lab.first_level("z0", start[2], {}))}));
  } else {
    problem.condition("the start", at(t, 0), {x, y, z}, {start.begin(), start.end()});
  }

  const auto truth = [&](const std::vector<double>& times) {
    return front::integrate([&](const auto& now) { return rates(now[0], now[1], now[2]); }, start,
                            times);
  };
  const std::vector<double> grid = evenly_spaced(0, end, 2000);
  lab.score({"state", {x, y, z}, grid, truth(grid)});
  if (lab.published || lab.table) {
    const std::vector<double> times = evenly_spaced(0, end, 10);
    lab.observe({x, y, z}, [&] { return Readings{times, truth(times)}; });
  }

  if (!lab.published) return;
  std::vector<Feature> features{Feature::scaled(t.axis, -1, 1)};
  for (int k = 1; k <= 6; ++k) features.push_back(Feature::sine(t.axis, k));
  lab.follow_recipe({{20, 20, 20, 20},
                     Activation::tanh,
                     Activation::identity,
                     Initialization::glorot_normal,
                     features},
                    1e-3, 200);
  lab.options.points = 50;
  lab.options.precision = Precision::float64;
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main(
      {"sprott_forward",
       "Solves Sprott's chaotic system from its start. --set takes a, b, x0, y0, z0 "
       "and the last time T.",
       {"forward"},
       {"t"},
       {"x", "y", "z"},
       build},
      argc, argv);
}

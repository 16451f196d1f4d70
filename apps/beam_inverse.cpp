// A simply supported beam under a triangular load: E·I·y'''' + q·x = 0.

#include <array>
#include <cmath>

#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

/// The nth derivative of E·I·y / q.
double exact_shape(double x, double length, int n) {
  std::array<double, 6> coefficients{
      0, -7 * std::pow(length, 4) / 360, 0, length * length / 36, 0, -1.0 / 120};
  double sum = 0;
  for (int power = 5; power >= n; --power) {
    for (int i = 0; i < n; ++i) coefficients[power] *= power - i;
    sum = sum * x + coefficients[power];
  }
  return sum;
}

void build(front::Lab& lab) {
  const double L = lab.setting("L", 1, positive);
  const double I = lab.setting("I", 1, positive);
  const double q = lab.setting("q", 1);
  Problem& problem = lab.problem;
  const Coordinate x = problem.coordinate("x", 0, L);
  const Field y = problem.field("y");
  const Formula E = lab.sought("E", 1, lab.name == "data" ? 0.2 : 0.5, positive);

  problem.equation("bending", formula([=](auto modulus, auto y4,
                                          double at) { return modulus * I * y4 + q * at; },
                                      E, y.d(x, 4), x));
  Term& supports = problem.condition("the supports", at(x, {0, L}), {y, y.d(x, 2)});
  lab.vocabulary.definitions = {{"slope", "y_x"}, {"moment", "E*I*y_xx"}, {"shear", "E*I*y_xxx"}};
  for (const char* name : {"slope", "moment", "shear"}) {
    lab.extras.push_back({name, parse_formula({name}, problem, lab.vocabulary)});
  }

  const double true_stiffness = I * (lab.name == "forward" ? lab.setting("E", 1) : 1);
  const auto truth = [=](int n) {
    return
        [=](const double* at) { return q * exact_shape(*at, L, n) / (n < 2 ? true_stiffness : 1); };
  };
  if (lab.name == "data") {
    Term& readings = lab.observe(y, [&] {
      const Points sensors = evenly_spaced(0.1 * L, 0.9 * L, 9);
      const double noise = 1e-4 * q * std::pow(L, 5) / true_stiffness;
      return Readings{sensors, lab.with_noise(front::tabulate(sensors, truth(0)), noise)};
    });
    if (lab.published) readings.weight = 1000;
  }
  const Points grid = evenly_spaced(0, L, 500);
  lab.score({"y", y, grid, front::tabulate(grid, truth(0))});
  for (int n = 1; n <= 3; ++n) {
    const auto& [name, quantity] = lab.extras[n - 1];
    lab.score({name, quantity, grid, front::tabulate(grid, truth(n))});
  }

  if (!lab.published) return;
  lab.follow_recipe(
      {{32, 32, 32, 32}, Activation::tanh, Activation::identity, Initialization::fan_in_uniform},
      1e-3, lab.name == "forward" ? 2001 : 3001);
  lab.options.points = 25;
  supports.weight = 2;  // each end is a condition of its own
  if (lab.name == "data") lab.then_lbfgs();
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main(
      {"beam_inverse",
       "Finds a beam's modulus E from its deflection. --set takes E, I, L and q.",
       {"data", "forward", "no-data"},
       {"x"},
       {"y"},
       build},
      argc, argv);
}

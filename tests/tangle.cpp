#include "tangle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "jetpinn/jetpinn.hpp"

using namespace jetpinn;

Problem tangle() {
  Problem problem;
  const Coordinate x = problem.coordinate("x", 0, 2);
  const Coordinate y = problem.coordinate("y", -1, 1);
  const Shape hole = disk(x, y, {1, 0}, 0.2);
  problem.domain.shape = Shape() - hole;
  const Field u = problem.field("u");
  const Field v = problem.field("v", {{}, true});
  const Field k = problem.field("k", {{x}});
  const Unknown a = problem.unknown("a", -0.7);
  const Unknown b = problem.unknown("b", 0.3, positive);
  const Unknown c = problem.unknown("c", 2, {1, 5});
  const auto residual = [](auto p, auto q, auto r, auto mixed, auto lap, auto slope, auto level,
                           auto coefficient, double at) {
    return std::array{q * mixed + p * sin(level) + at, coefficient * lap - r * slope * level};
  };
  problem.equation("tangle", formula(residual, a, b, c, u.d(x, 2).d(y, 2), laplacian(v, {x, y}),
                                     k.d(x), u, k, x));
  problem.condition("flux", boundary(hole), normal_derivative(u, {x, y}), {0.5});
  problem.condition("left", at(x, 0), {u, v}, {1, 2});
  problem.condition("top", at(y, 1), u, {3});
  problem.observe("seen", {u, v}, {Points(2, {0.5, 0.5, 1.5, -0.2}), {0.1, NAN, 0.4, 1.1}});
  priors::integral(problem, u, 2);
  priors::symmetric(problem, u, {y, 0});
  priors::bounded(problem, k, {5, 6});
  return problem;
}

Options options_for(GradientMode mode, Activation activation, bool scale, Precision precision) {
  Options options;
  options.scale = scale;
  options.gradient = mode;
  options.precision = precision;
  options.points = 53;
  options.networks = {{{37, 6, 9}, activation}};
  return options;
}

std::vector<double> jostled(std::vector<double> parameters) {
  std::mt19937_64 random(1);
  for (double& parameter : parameters) parameter += std::normal_distribution(0.0, 0.05)(random);
  return parameters;
}

double largest(const std::vector<double>& values) {
  return std::abs(*std::max_element(values.begin(), values.end(),
                                    [](double a, double b) { return std::abs(a) < std::abs(b); }));
}

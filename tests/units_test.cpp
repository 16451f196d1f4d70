#include <cmath>
#include <random>

#include "jetpinn/jetpinn.hpp"
#include "testing.hpp"

using namespace jetpinn;

namespace {

/// A number x becomes origin + factor · x.
struct Unit {
  double factor = 1;
  double origin = 0;

  double operator()(double x) const { return origin + factor * x; }
};

/// The problem in these units, and the factor that they put on its unknown.
using Statement = std::pair<Problem, double> (*)(Unit axis, Unit field);

template <class Truth>
Readings noisy(Points points, double noise, Unit axis, Unit field, Truth truth) {
  std::mt19937_64 random(3);
  std::vector<double> values;
  for (std::ptrdiff_t i = 0; i < points.size(); ++i) {
    values.push_back(field(truth(points[i]) + std::normal_distribution(0.0, noise)(random)));
    points.coordinates[i * points.dimension] = axis(points[i][0]);
  }
  return {points, values};
}

std::pair<Problem, double> cooling(Unit time, Unit level) {
  Problem problem;
  const Coordinate t = problem.coordinate("t", time(0), time(1800));
  const Field T = problem.field("T");
  const Unknown k = problem.unknown("k", 0.01 / time.factor, positive);
  const Unknown room = problem.unknown("room", level(10));
  const auto newton = [](auto slope, auto tea, auto rate, auto air) {
    return slope + rate * (tea - air);
  };
  problem.equation("cooling", formula(newton, T.d(t), T, k, room));
  problem.condition("poured", at(t, time(0)), T, {level(90)});
  problem.observe("seen", T,
                  noisy(evenly_spaced(100, 1700, 12), 0.5, time, level,
                        [](const double* p) { return 20 + 70 * std::exp(-*p / 900); }));
  return {problem, 1 / time.factor};
}

std::pair<Problem, double> sagging_beam(Unit length, Unit sag) {
  const double factor = std::pow(length.factor, 4) / sag.factor;
  Problem problem;
  const Coordinate x = problem.coordinate("x", length(0), length(1));
  const Field y = problem.field("y");
  const Unknown E = problem.unknown("E", 0.2 * factor, positive);
  problem.equation("bending", formula([](auto e, auto y4) { return e * y4 + 1.0; }, E, y.d(x, 4)));
  problem.condition("supports", at(x, {length(0), length(1)}), {y, y.d(x, 2)}, {sag(0), 0});
  const auto truth = [](const double* p) {
    return -(*p - 2 * std::pow(*p, 3) + std::pow(*p, 4)) / 24;
  };
  problem.observe("seen", y, noisy(evenly_spaced(0.1, 0.9, 9), 2e-4, length, sag, truth));
  return {problem, factor};
}

std::pair<Problem, double> rod(Unit length, Unit level) {
  const double factor = length.factor * length.factor;
  Problem problem;
  const Coordinate x = problem.coordinate("x", length(0), length(1));
  const Coordinate t = problem.coordinate("t", 0, 1);
  const Field T = problem.field("T");
  const Unknown k = problem.unknown("k", factor, positive);
  const auto start = [=](auto value, double at) {
    return value - level(std::sin(M_PI * (at - length.origin) / length.factor));
  };
  problem.equation("heat",
                   formula([](auto a, auto c, auto b) { return a - c * b; }, T.d(t), k, T.d(x, 2)));
  problem.condition("start", at(t, 0), formula(start, T, x));
  problem.condition("ends", at(x, {length(0), length(1)}), T, {level(0)});
  const Points probes = sample({{{"x", 0, 1}, {"t", 0, 1}}, {}}, {}, 20, Layout::low_discrepancy);
  problem.observe("seen", T, noisy(probes, 0.01, length, level, [](const double* p) {
                    return std::sin(M_PI * p[0]) * std::exp(-0.1 * M_PI * M_PI * p[1]);
                  }));
  return {problem, factor};
}

}  // namespace

TEST_CASE("other units and origins give the same estimate and error bar", "[units]") {
  const int which = GENERATE(0, 1, 2);
  const Statement statement = std::array{cooling, sagging_beam, rod}[which];
  const Estimate plain = solve(statement({}, {}).first).unknowns.front();
  REQUIRE(plain.std_error);
  for (const auto& [axis, field] : std::vector<std::pair<Unit, Unit>>{{{1e3}, {1e3}},
                                                                      {{1 / 86400.0}, {1e-6}},
                                                                      {{1, 1e4}, {1, 273.15}},
                                                                      {{3600, 1.7e9}, {1.8, 32}}}) {
    CAPTURE(which, axis.factor, axis.origin);
    const auto [problem, factor] = statement(axis, field);
    const Summary summary = solve(problem);
    REQUIRE(summary.verdict == Verdict::converged);
    const Estimate& changed = summary.unknowns.front();
    CHECK(changed.value / factor == within(plain.value, 0.1 * plain.std_error.value_or(0)));
    CHECK(changed.std_error.value_or(0) / factor == near(plain.std_error.value_or(0), 0.05));
  }
}

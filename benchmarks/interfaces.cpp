// Library calls around a fit, on a decaying exponential.

#include <cmath>

#include "harness.hpp"
#include "jetpinn/jetpinn.hpp"
#include "suites.hpp"

namespace jetpinn::benchmarks {
namespace {

Problem decay(int count) {
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, 1);
  const Field u = problem.field("u");
  const Unknown k = problem.unknown("k", 1, positive);
  problem.equation("decay",
                   formula([](auto du, auto c, auto v) { return du + c * v; }, u.d(t), k, u));
  problem.condition("start", at(t, 0), u, {1});
  const std::vector<double> times = evenly_spaced(0, 1, count);
  std::vector<double> values = times;
  for (int i = 0; i < count; ++i)
    values[i] = std::exp(-2 * times[i]) + 0.01 * std::sin(1.0 * i * i);
  problem.observe("readings", u, {times, values});
  return problem;
}

}  // namespace

void register_interfaces() {
  for (const int count : {10'000, 100'000, 1'000'000}) {
    add("readings/" + std::to_string(count), [=](benchmark::State& state) {
      const Problem problem = decay(count);
      time(state, [&] { solve(problem); });
    });
  }
  add("evaluate/1000000", [](benchmark::State& state) {
    const Solution solution = solve(decay(20)).solution;
    const Points points = evenly_spaced(0, 1, 1'000'000);
    time(state, [&] { benchmark::DoNotOptimize(solution.evaluate(Field{0}.d({0}), points)); });
  });
  add("report", [](benchmark::State& state) {
    const Study study{"Decay", decay(20)};
    const Summary summary = solve(study.problem);
    time(state, [&] { benchmark::DoNotOptimize(to_html(study, summary)); });
  });
}

}  // namespace jetpinn::benchmarks

// Whole solves on patches, at sizes ten times apart.

#include <cmath>

#include <fmt/format.h>

#include "harness.hpp"
#include "jetpinn/jetpinn.hpp"
#include "suites.hpp"

namespace jetpinn::benchmarks {
namespace {

/// A pendulum, over this many units of time.
Problem span(int length) {
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, length);
  const Field u = problem.field("u");
  problem.equation("pendulum", parse_formula({"u_tt + sin(u)"}, problem));
  problem.condition("start", at(t, 0), {u, u.d(t)}, {1, 0});
  return problem;
}

/// Stirred tanks with a reaction. Each feeds the next and, with `backflow`, the one before it.
Problem tanks(int count, double backflow) {
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, 30);
  std::vector<std::string> equations;
  for (int i = 0; i < count; ++i) {
    problem.field(fmt::format("c{}", i));
    equations.push_back(fmt::format("c{0}_t - 5*({1} - c{0}) - {2}*(c{3} - c{0}) + 0.05*c{0}^2", i,
                                    i > 0 ? fmt::format("c{}", i - 1) : "1", backflow,
                                    std::min(i + 1, count - 1)));
  }
  problem.equation("tanks", parse_formula(equations, problem));
  problem.condition("start", at(t, 0), problem.all_fields());
  return problem;
}

/// A reservoir with a measured inflow.
Problem knots(int count) {
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, 1);
  const Field u = problem.field("u");
  Vocabulary vocabulary;
  Vocabulary::Input& inflow = vocabulary.inputs["q"] = {0, evenly_spaced(0, 1, count), {}};
  for (int i = 0; i < count; ++i) inflow.values.push_back(1 + std::sin(1.0 * i * i));
  problem.equation("reservoir", parse_formula({"u_t - q + u^2"}, problem, vocabulary));
  problem.condition("start", at(t, 0), u);
  return problem;
}

}  // namespace

void register_lines() {
  const auto add_sizes = [](const std::string& name, std::initializer_list<int> sizes,
                            const std::function<Problem(int)>& make) {
    for (const int size : sizes) {
      add(fmt::format("line/{}/{}", name, size), [=](benchmark::State& state) {
        const Problem problem = make(size);
        time(state, [&] {
          if (solve(problem).verdict != Verdict::converged) state.SkipWithError("not converged");
        });
      });
    }
  };
  add_sizes("span", {300, 3000, 30'000}, span);
  add_sizes("fields", {10, 100, 1000}, [](int count) { return tanks(count, 0); });
  add_sizes("coupled-fields", {10, 100, 1000}, [](int count) { return tanks(count, 2); });
  add_sizes("knots", {1000, 10'000, 100'000}, knots);
}

}  // namespace jetpinn::benchmarks

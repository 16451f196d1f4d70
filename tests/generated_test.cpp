#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include "generator.hpp"
#include "jetpinn/problem_file.hpp"
#include "jetpinn/solve.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

/// The root mean square error, relative to that of the truth.
double true_error(const Generated& generated, const Solution& solution) {
  const std::vector<double> values = solution.evaluate(Field{0}, generated.places);
  double misses = 0;
  double sizes = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double truth = generated.truth(generated.places[i]);
    misses += std::pow(values[i] - truth, 2);
    sizes += truth * truth;
  }
  return std::sqrt(misses / sizes);
}

void check_generated(int first, int count) {
  constexpr double rounding = 1e-13;
  int well_posed = 0;
  int converged = 0;
  double worst_ratio = 0;
  double worst_error = 0;
  double slowest = 0;
  for (int seed = first; seed < first + count; ++seed) {
    const Generated generated = generate(seed);
    const Workspace workspace;
    for (const auto& [name, content] : generated.files) workspace.write(name, content);
    const Summary summary = solve(read_problem_file(workspace.path("problem.toml")).study.problem);
    CAPTURE(seed, generated.family, summary.reason, generated.files.at("problem.toml"));
    slowest = std::max(slowest, summary.seconds);
    if (generated.posed != Generated::Posed::well) {
      CHECK(summary.verdict != Verdict::converged);
      continue;
    }
    ++well_posed;
    if (summary.verdict != Verdict::converged) {
      WARN(fmt::format("seed {}, {}: {}", seed, generated.family, summary.reason));
      continue;
    }
    ++converged;
    const double error = true_error(generated, summary.solution);
    CHECK(error <= 3 * summary.accuracy + rounding);
    worst_ratio = std::max(worst_ratio, error / summary.accuracy);
    worst_error = std::max(worst_error, error);
  }
  fmt::print(
      "{} of {} well-posed problems converged, with errors up to {:.2g} and up to {:.2g} times the "
      "claimed one. The slowest of all {} took {:.2g} s.\n",
      converged, well_posed, worst_error, worst_ratio, count, slowest);
  CHECK(converged >= 0.99 * well_posed);
}

}  // namespace

TEST_CASE("no generated problem is wrong and converged", "[generated]") {
  check_generated(0, 200);
}

TEST_CASE("the same for a thousand, from the seed in JETPINN_FIRST_SEED", "[.thousand]") {
  const char* first = std::getenv("JETPINN_FIRST_SEED");
  check_generated(first != nullptr ? std::stoi(first) : 0, 1000);
}

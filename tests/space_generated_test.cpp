#include <fmt/format.h>

#include "jetpinn/error.hpp"
#include "jetpinn/problem_file.hpp"
#include "jetpinn/solve.hpp"
#include "space_generator.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

bool converges(const Study& study) {
  try {
    return solve(study.problem, study.options).verdict == Verdict::converged;
  } catch (const InputError& error) {
    CHECK_THAT(error.what(), mentions("The equations take 1 condition"));
    return false;
  }
}

void check_manufactured(int count) {
  constexpr double rounding = 1e-13;
  int well_posed = 0;
  int converged = 0;
  double worst_ratio = 0;
  for (int seed = 0; seed < count; ++seed) {
    const Manufactured made = manufacture(seed);
    CAPTURE(seed, made.family, made.file);
    const Workspace workspace;
    const Study study = read_problem_file(workspace.write("problem.toml", made.file)).study;
    if (!made.is_well_posed) {
      CHECK_FALSE(converges(study));
      continue;
    }
    ++well_posed;
    const Summary summary = solve(study.problem, study.options);
    if (summary.verdict != Verdict::converged) {
      WARN(fmt::format("seed {}, {}: {}", seed, made.family, summary.reason));
      continue;
    }
    ++converged;
    for (const Reference& reference : study.references) {
      const double error = reference.error(summary.solution);
      CHECK(error <= 3 * summary.accuracy + rounding);
      worst_ratio = std::max(worst_ratio, error / summary.accuracy);
    }
  }
  fmt::print(
      "{} of {} well-posed problems converged, with errors up to {:.2g} times the claimed one.\n",
      converged, well_posed, worst_ratio);
  CHECK(converged >= 0.95 * well_posed);
}

}  // namespace

TEST_CASE("no manufactured problem in space is wrong and converged", "[space]") {
  check_manufactured(20);
}

TEST_CASE("the same for two hundred that are well posed", "[.manufactured]") {
  check_manufactured(222);
}

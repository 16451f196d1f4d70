#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "jetpinn/detail/inference.hpp"
#include "jetpinn/jetpinn.hpp"
#include "solve/plan.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

constexpr const char* unit_square = "fields = [\"u\"]\ndomain = { x = [0, 1], y = [0, 1] }\n";
constexpr const char* four_sides = R"(at = ["x = 0", "x = 1", "y = 0", "y = 1"])";

Study study_of(const Workspace& workspace, const std::string& text) {
  return read_problem_file(workspace.write("problem.toml", text)).study;
}

Summary solved(const std::string& text, const Workspace& workspace = {}) {
  const Study study = study_of(workspace, text);
  return solve(study.problem, study.options);
}

/// It converges on patches, and is as near its reference as it claims.
Summary check_honest(const std::string& text, const Workspace& workspace = {}) {
  const Study study = study_of(workspace, text);
  Summary summary = solve(study.problem, study.options);
  CAPTURE(text, summary.reason);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary.method == "patches, checked at two degrees");
  CHECK(summary.accuracy < study.options.tolerance);
  CHECK(study.references.at(0).error(summary.solution) < 3 * summary.accuracy);
  return summary;
}

std::string inclusion() {
  return fmt::format(R"toml({}
equations = ["qx_x + qy_y = 0"]
shapes.core.disk = {{ center = [0.5, 0.5], radius = 0.2 }}
conditions = [{{ {}, hold = ["u = w"] }}]
reference.u = "w"
training.tolerance = 1e-5
[definitions]
k = "1 + 9*inside(core)"
qx = "k*u_x"
qy = "k*u_y"
w = "(x - 0.5)*(1 - 9/11*0.04/max((x - 0.5)^2 + (y - 0.5)^2, 0.04))"
)toml",
                     unit_square, four_sides);
}

}  // namespace

TEST_CASE("a re-entrant corner is as accurate as claimed", "[space]") {
  const double tolerance = GENERATE(1e-2, 1e-4);
  check_honest(fmt::format(R"toml(fields = ["u"]
equations = ["u_xx + u_yy = 0"]
domain = {{ x = [-1, 1], y = [-1, 1], without = ["notch"] }}
shapes.notch.box = {{ min = [-2, -2], max = [0, 0] }}
definitions.w = "(x^2 + y^2)^(1/3)*cos(2/3*atan2(y - x, x + y))"
conditions = [{{ at = "notch", hold = ["u = 0"] }}, {{ at = ["x = -1", "x = 1", "y = -1", "y = 1"], hold = ["u = w"] }}]
reference.u = "w"
training.tolerance = {})toml",
                           tolerance));
}

TEST_CASE("a start that disagrees with the boundary is as accurate as claimed", "[space]") {
  check_honest(R"toml(fields = ["u"]
equations = ["u_t = u_xx"]
domain = { x = [0, 10], t = [0, 1] }
conditions = [{ at = "t = 0", hold = ["u = 0"] }, { at = "x = 0", hold = ["u = 1"] }, { at = "x = 10", hold = ["u = 0"] }]
reference.u = "erfc((x + 1e-30)/sqrt(4*t + 1e-70))"
training.tolerance = 1e-4)toml");
}

TEST_CASE("a point source gives Green's function", "[space]") {
  const Summary summary = solved(fmt::format(R"toml({}
equations = ["u_xx + u_yy = 2*pi*delta(x - 0.3)*delta(y - 0.6)"]
conditions = [{{ {}, hold = ["u = log((x - 0.3)^2 + (y - 0.6)^2)/2"] }}])toml",
                                             unit_square, four_sides));
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary.solution.evaluate(Field{0}, Points(2, {0.4, 0.6}))[0] ==
        within(std::log(0.1), 1e-3));
}

TEST_CASE("a round inclusion is solved, stored and flattened", "[space]") {
  const Workspace workspace;
  const Summary summary = check_honest(inclusion(), workspace);
  const Points points(2, {0.6999, 0.5, 0.7001, 0.5, 0.1, 0.9});
  const Field slope = Field{0}.d({0});
  const std::vector<double> slopes = summary.solution.evaluate(slope, points);
  CHECK(slopes[0] == near(2.0 / 11, 1e-3));
  CHECK(slopes[1] == near(20.0 / 11, 1e-3));

  save_model(workspace.path("model"), {summary.solution, {}, "converged"});
  const Solution loaded = load_model(workspace.path("model")).solution;
  CHECK(loaded.evaluate(slope, points) == slopes);
  CHECK_THAT(to_html(study_of(workspace, inclusion()), summary), mentions("u: estimated error"));

  std::deque<std::string> copies;
  const network::FlatModel flat =
      detail::flatten(loaded, {slope}, [&](const void* data, std::size_t bytes) {
        return copies.emplace_back(bytes == 0 ? "" : static_cast<const char*>(data), bytes)
            .append(32, 0)
            .data();
      });
  for (int i = 0; i < 3; ++i) {
    const auto place = flat.cells.wrapped(points[i]);
    CHECK(flat.cells.value(flat.cells.owner(place), place, 0, slope.derivative[0]) ==
          near(slopes[i], 1e-12));
  }
}

TEST_CASE("a march gives the classical estimate and error bar", "[space]") {
  const Workspace workspace;
  constexpr double rate = std::numbers::pi * std::numbers::pi;
  std::string table = "x,t,u\n";
  double information = 0;
  for (int i = 1; i <= 10; ++i) {
    const double t = 0.1 * i;
    const double u = std::exp(-0.2 * rate * t);
    table += fmt::format("0.5,{},{}\n", t, u);
    information += std::pow(rate * t * u / 0.01, 2);
  }
  workspace.write("u.csv", table);
  const Summary summary = solved(R"toml(fields = ["u"]
equations = ["u_t = D*u_xx"]
domain = { x = [0, 1], t = [0, 1] }
unknowns.D = { start = 1, min = 0 }
conditions = [{ at = "t = 0", hold = ["u = sin(pi*x)"] }, { at = ["x = 0", "x = 1"], hold = ["u = 0"] }]
data = [{ file = "u.csv", noise = 0.01 }])toml",
                                 workspace);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["D"].value == near(0.2, 1e-3));
  CHECK(summary["D"].std_error.value_or(0) == near(1 / std::sqrt(information), 0.01));
}

TEST_CASE("the place of a jump has its error bar", "[space]") {
  const Workspace workspace;
  // With k = 1 and then 4, u = x/(s + (1 − s)/4) up to x = s.
  workspace.write("u.csv", fmt::format("x,y,u\n0.2,0.3,{0}\n0.2,0.7,{0}\n", 0.2 / 0.7));
  const Summary summary = solved(fmt::format(R"toml({}
equations = ["qx_x + qy_y = 0"]
unknowns.s = {{ start = 0.4, min = 0.25, max = 0.9 }}
definitions = {{ k = "1 + 3*step(x - s)", qx = "k*u_x", qy = "k*u_y" }}
conditions = [{{ at = ["x = 0", "x = 1"], hold = ["u = x"] }}, {{ at = ["y = 0", "y = 1"], hold = ["u_n = 0"] }}]
data = [{{ file = "u.csv", noise = 0.001 }}])toml",
                                             unit_square),
                                 workspace);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["s"].value == near(0.6, 1e-3));
  CHECK(summary["s"].std_error.value_or(0) ==
        near(0.001 / std::numbers::sqrt2 / (0.15 / 0.49), 0.01));
}

TEST_CASE("an input on a grid is interpolated, and must fill it", "[space]") {
  const Workspace workspace;
  const std::string nodes = "x,y,k\n0,0,1\n0.3,0,1\n1,0,1\n0,1,1\n0.3,1,1.9\n";
  const std::string text = fmt::format(R"toml({}
equations = ["qx_x + qy_y = 3*x + 6*y"]
inputs.k = {{ file = "k.csv", along = ["x", "y"] }}
definitions = {{ qx = "k*u_x", qy = "k*u_y" }}
conditions = [{{ {}, hold = ["u = 2*x + y"] }}]
reference.u = "2*x + y")toml",
                                       unit_square, four_sides);
  workspace.write("k.csv", nodes + "1,1,4\n");
  check_honest(text, workspace);
  workspace.write("k.csv", nodes);
  CHECK_THROWS_WITH(study_of(workspace, text), mentions("one value at each node"));
  workspace.write("k.csv", nodes + "0,0,2\n");
  CHECK_THROWS_WITH(study_of(workspace, text), mentions("repeats a node"));
}

TEST_CASE("a source in an insulated box has no solution", "[space]") {
  const Summary summary = solved(fmt::format(
      "{}equations = [\"u_xx + u_yy = -1\"]\nconditions = [{{ {}, hold = [\"u_n = 0\"] }}]",
      unit_square, four_sides));
  CHECK(summary.verdict == Verdict::not_converged);
  CHECK_THAT(summary.reason, mentions("No solution"));
}

TEST_CASE("where a condition is lacking, the plan is the network's", "[space]") {
  const auto plan_for = [](const std::string& place) {
    const Study study = study_of({}, fmt::format(R"toml(fields = ["u"]
equations = ["u_t + u_x = 0"]
domain = {{ x = [0, 1], t = [0, 1] }}
conditions = [{{ at = ["t = 0", "{}"], hold = ["u = sin(x - t)"] }}])toml",
                                                 place));
    return solver::make_plan(study.problem, analysis::analyse(study.problem), study.options);
  };
  CHECK(plan_for("x = 0").estimator == solver::Plan::Estimator::patches);
  const solver::Plan plan = plan_for("x = 1");
  CHECK(plan.estimator == solver::Plan::Estimator::network);
  CHECK_THAT(plan.lacking_condition, mentions("1 condition on the boundary at x = 0"));
}

TEST_CASE("patches in space keep to the memory limit", "[space]") {
  Study study = study_of({}, inclusion());
  study.options.method = Method::patches;
  study.options.memory_limit = 1e6;
  const Summary summary = solve(study.problem, study.options);
  CHECK(summary.verdict == Verdict::not_converged);
  CHECK_THAT(summary.reason, mentions("budget of memory"));
}

TEST_CASE("a field whose level is arbitrary is scored without it", "[space]") {
  const Workspace workspace;
  const Study study = study_of(workspace, R"(
fields = ["p"]
equations = ["p_xx + p_yy = 0"]
domain = { x = [0, 1], y = [0, 1] }
conditions = [{ at = "x = 0", hold = ["p_x = y"] }, { at = "x = 1", hold = ["p_x = y"] },
              { at = "y = 0", hold = ["p_y = x"] }, { at = "y = 1", hold = ["p_y = x"] }]
reference = { p = "100 + x*y" }
)");
  Reference reference = study.references.at(0);
  const Solution solution = solve(study.problem, study.options).solution;
  CHECK(reference.error(solution) < 1e-3);
  reference.is_gauge = false;
  CHECK(reference.error(solution) > 0.9);
}

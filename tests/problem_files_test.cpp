#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include "testing.hpp"
#include "workspace.hpp"

namespace {

nlohmann::json solve(const std::string& file, const std::string& flags = "") {
  return Workspace().solve("jetpinn solve " + source_path(file + ".toml") + " " + flags);
}

nlohmann::json converged(const std::string& file, const std::string& flags = "") {
  nlohmann::json summary = solve(file, flags);
  CAPTURE(file, summary["reason"]);
  REQUIRE(summary["verdict"] == "converged");
  return summary;
}

double part(const nlohmann::json& summary, const std::string& unknown, const char* name = "value") {
  return summary["unknowns"][unknown][name];
}

void check_errors(const nlohmann::json& summary, double limit) {
  REQUIRE_FALSE(summary["errors"].empty());
  for (const auto& error : summary["errors"]) CHECK(error.get<double>() < limit);
}

}  // namespace

TEST_CASE("the outbreak gives the classical rates, and a misfit with too small a noise",
          "[cases]") {
  const nlohmann::json summary = converged("examples/outbreak");
  CHECK(part(summary, "beta") == within(1.6692, 0.00257));
  CHECK(part(summary, "gamma") == within(0.44345, 0.00156));
  CHECK(part(summary, "beta", "std_error") == near(0.0257, 0.05));
  CHECK(part(summary, "gamma", "std_error") == near(0.0156, 0.05));
  CHECK(summary["derived"]["R0"]["value"].get<double>() == near(1.6692 / 0.44345, 0.005));

  const Workspace workspace;
  REQUIRE(workspace
              .run("cp " + source_path("examples/outbreak.toml") + " " +
                   source_path("examples/influenza.csv") + " . && echo 'noise = 1' >>outbreak.toml")
              .status == 0);
  CHECK(workspace.solve("jetpinn solve outbreak.toml")["verdict"] == "misfit");
}

TEST_CASE("pipe flow has the exact estimate and error bar", "[cases]") {
  const Workspace workspace;
  const nlohmann::json summary =
      workspace.solve("jetpinn solve --out out " + source_path("tests/problems/pipe.toml"));
  double products = 0;
  double squares = 0;
  for (const auto& row : workspace.rows("out/observations.csv")) {
    const double shape = (1 - row[0] * row[0]) / 4;
    products += shape * row[1];
    squares += shape * shape;
  }
  CHECK(part(summary, "S") == within(products / squares, 0.5));
  CHECK(part(summary, "S", "std_error") == near(5.859375 / std::sqrt(squares), 1e-3));
}

TEST_CASE("extreme scales and long horizons need no tuning", "[cases]") {
  for (int seed = 0; seed < 10; ++seed)
    check_errors(converged("tests/problems/clamped", "--seed " + std::to_string(seed)), 1e-6);
  CHECK(part(converged("tests/problems/huge_constant"), "A") == near(7.8e8, 1e-5));
  for (const char* file : {"tests/problems/head_counts", "tests/problems/head_counts_gap"}) {
    const nlohmann::json summary = converged(file);
    CHECK(part(summary, "beta") == near(0.5, 1e-3));
    CHECK(part(summary, "gamma") == near(0.33, 1e-3));
  }
  CHECK(part(converged("tests/problems/empty_tank"), "c") == near(0.02, 0.005));
  check_errors(converged("tests/problems/long_oscillator"), 1e-4);
}

TEST_CASE("one mode cannot separate diffusion from growth, and two can", "[cases]") {
  const nlohmann::json one = solve("tests/problems/inseparable");
  CHECK(one["verdict"] == "not_identifiable");
  CHECK(one["combinations"]["9.8696 * a - c"]["value"].get<double>() == near(0.48696, 1e-3));
  const nlohmann::json two = converged("tests/problems/separable");
  CHECK(part(two, "a") == near(0.1, 1e-3));
  CHECK(part(two, "c") == near(0.5, 1e-3));
}

TEST_CASE("problems from ten fields are solved from starts that are wrong tenfold", "[cases]") {
  const std::map<std::string, std::map<std::string, double>> truths{
      {"drug", {{"ka", 1.2}, {"ke", 0.17}}},
      {"enzyme", {{"vmax", 2e-6}, {"Km", 5e-4}}},
      {"circuit", {{"R", 22}, {"C", 1e-6}}},
      {"predators", {{"a", 0.55}, {"b", 0.028}, {"c", 0.8}, {"d", 0.024}}},
      {"skydiver", {{"k", 0.26}}},
      {"fin", {{"h", 35}}},
      {"reactor", {{"D", 0.01}, {"k", 3e-5}}},
      {"aquifer", {{"D", 0.5}}},
      {"cable", {{"tau", 0.02}, {"lambda", 7e-4}}},
      {"groundwater", {{"K", 3e-5}}}};
  for (const auto& [file, unknowns] : truths) {
    const nlohmann::json summary = converged("tests/problems/" + file);
    for (const auto& [name, truth] : unknowns) {
      CAPTURE(file, name);
      CHECK(part(summary, name) == within(truth, 3 * part(summary, name, "std_error")));
      CHECK(part(summary, name, "std_error") < 0.1 * truth);
    }
  }
}

TEST_CASE("a measured input, an observed expression and two tables work together", "[cases]") {
  const Workspace workspace;
  // h' = q − k·h with q = 2 + t and k = 0.5 gives h = 2t.
  workspace.write("q.csv", "t,inflow\n0,2\n1,3\n4,6\n");
  workspace.write("seen.csv", "time;level;sum\n1;2;4\n2;4;\n3,5;7;9\n");
  workspace.write("p.toml", R"(fields = ["h"]
equations = ["h_t = q - k*h"]
domain = { t = [0, 4] }
inputs.q = { file = "q.csv", column = "inflow", along = "t" }
unknowns.k = { start = 2, min = 0, max = 3 }
conditions = [{ at = "t = 0", hold = "h = 0" }]
data = [{ file = "seen.csv", coordinates = { t = "time" }, observe = { h = "level" }, noise = 0.1 },
        { file = "seen.csv", coordinates = { t = "time" }, observe = { "h + h_t" = "sum" }, noise = { "h + h_t" = 0.2 } }]
)");
  CHECK(part(workspace.solve("jetpinn solve p.toml --out out"), "k") == near(0.5, 1e-3));
  REQUIRE(
      workspace.run("jetpinn predict out --at q.csv --what 'q - k*h, max(h, 1)' >p.csv").status ==
      0);
  CHECK(workspace.rows("p.csv")[1][1] == near(2, 1e-3));
  CHECK(workspace.rows("p.csv")[0][2] == 1);
}

TEST_CASE("the forward examples reach their accuracy", "[examples]") {
  const auto [file, limit] = GENERATE(table<std::string, double>(
      {{"burgers", 1e-7}, {"biharmonic", 1e-6}, {"kovasznay", 1e-6}, {"wave", 1e-5}}));
  CAPTURE(file);
  check_errors(converged("examples/" + file), limit);
}

TEST_CASE("the inverse examples find their coefficients", "[examples]") {
  const nlohmann::json burgers = converged("examples/burgers_inverse");
  CHECK(part(burgers, "a") == near(1, 2e-4));
  CHECK(part(burgers, "nu") == near(0.01, 2e-4));
  check_errors(converged("examples/conductivity"), 0.02);
}

TEST_CASE("the library example runs", "[examples]") {
  const Workspace::Run run = Workspace().run("cooling");
  CHECK(run.status == 0);
  // SciPy's curve_fit on the closed form gives 0.070226 ± 0.00098.
  CHECK_THAT(run.out, mentions("k = 0.07023 ± 0.00098"));
}

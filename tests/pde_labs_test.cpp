#include <cmath>
#include <sstream>

#include <nlohmann/json.hpp>

#include "testing.hpp"
#include "workspace.hpp"

namespace {

const double pi = std::acos(-1);

/// The Fourier series of one edge at 1.
double edge(double along, double depth) {
  double sum = 0;
  for (int n = 1; n < 200; n += 2) {
    sum += 4 / (pi * n) * std::sin(n * pi * (along + 1) / 2) * std::sinh(n * pi * (2 - depth) / 2) /
           std::sinh(n * pi);
  }
  return sum;
}

/// The plate's nine readings, for a top edge of level + wave · cos(πx/2).
std::string plate_readings(double level, double wave) {
  std::ostringstream table;
  table.precision(12);
  table << "x,y,T\n";
  for (const double x : {-0.697, 0.01, 0.717}) {
    for (const double y : {-0.697, 0.01, 0.717}) {
      table << x << ',' << y << ','
            << 0.5 * edge(y, 1 + x) + edge(y, 1 - x) + level * edge(x, 1 - y) +
                   wave * std::cos(pi * x / 2) * std::sinh(pi * (y + 1) / 2) / std::sinh(pi)
            << '\n';
    }
  }
  return table.str();
}

double value(const nlohmann::json& summary, const char* unknown) {
  return summary["unknowns"][unknown]["value"];
}

}  // namespace

TEST_CASE("the plate's constant edge is recovered", "[plate]") {
  const Workspace workspace;
  const nlohmann::json own = workspace.solve("plate_inverse");
  CHECK(own["verdict"] == "converged");
  CHECK(own["errors"]["top_edge"].get<double>() < 1e-4);
  CHECK(own["errors"]["T"].get<double>() < 1e-4);
  workspace.write("warm.csv", plate_readings(0.37, 0));
  CHECK(value(workspace.solve("plate_inverse --data warm.csv"), "T_top") == within(0.37, 1e-4));
  CHECK(workspace.solve("plate_inverse --lab no-data")["verdict"] == "not_identifiable");
}

TEST_CASE("with readings alone, the plate's edge rests on a named prior", "[plate]") {
  const Workspace workspace;
  workspace.write("wave.csv", plate_readings(0, 0.3));
  CHECK(workspace.solve("plate_inverse --lab data --data wave.csv --out out")["verdict"] ==
        "not_identifiable");
  CHECK_THAT(workspace.read("out/report.html"), mentions("Smoothness prior"));
  int checked = 0;
  for (const std::vector<double>& row : workspace.rows("out/uncertainty.csv")) {
    if (row[1] != 1 || std::abs(row[0]) == 1) continue;
    const double half_width = (row[3] - row[2]) / 2;
    CHECK(row[2] + half_width == within(0.3 * std::cos(pi * row[0] / 2), half_width));
    if (row[0] == 0) CHECK(half_width < 0.15);
    ++checked;
  }
  CHECK(checked == 99);
}

TEST_CASE("the cylinder gives density and viscosity", "[cylinder]") {
  const nlohmann::json summary = Workspace().solve("cylinder_inverse");
  CHECK(summary["verdict"] == "converged");
  CHECK(value(summary, "rho") == near(1, 0.002));
  CHECK(value(summary, "mu") == near(0.01, 0.002));
  CHECK(summary["errors"]["velocity"].get<double>() < 1e-3);
}

TEST_CASE("velocities alone give only the kinematic viscosity", "[cylinder]") {
  const nlohmann::json summary = Workspace().solve("cylinder_inverse --lab velocities");
  CHECK(summary["verdict"] == "not_identifiable");
  CHECK(summary["combinations"]["mu / rho"]["value"].get<double>() == near(0.01, 0.003));
}

TEST_CASE("the cavity gives its coefficients, with the pressure a gauge", "[cavity]") {
  const nlohmann::json summary = Workspace().solve("cavity_inverse");
  CAPTURE(summary["reason"]);
  CHECK(summary["verdict"] == "converged");
  CHECK(value(summary, "C1") == near(1, 0.01));
  CHECK(value(summary, "C2") == near(1.0 / 300, 0.01));
  CHECK_THAT(summary["notes"].dump(), mentions("derivatives of p"));
}

TEST_CASE("the published recipes in space start and descend", "[recipes]") {
  const Workspace workspace;
  // The recipes take long, so each is stopped once it has shown progress twice.
  const std::string program = GENERATE("plate_inverse", "cylinder_inverse", "cavity_inverse");
  workspace.interrupt(program + " --recipe lab --out out", 2);
  const auto history = workspace.rows("out/history.csv");
  REQUIRE(history.size() >= 2);
  CHECK(history.back()[2] < history.front()[2]);
}

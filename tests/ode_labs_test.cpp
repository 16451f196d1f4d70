#include <array>
#include <cmath>
#include <functional>

#include <fmt/format.h>
#include <Eigen/Cholesky>
#include <nlohmann/json.hpp>

#include "front/integrate.hpp"
#include "testing.hpp"
#include "workspace.hpp"

namespace {

using Eigen::VectorXd;
using Predict = std::function<VectorXd(const VectorXd& unknowns, const VectorXd& at)>;

struct Lab {
  std::string program;
  std::vector<std::string> unknowns;
  VectorXd truth;
  Predict predict;
};

Predict epidemic(double population, double first) {
  return [=](const VectorXd& p, const VectorXd& at) {
    const auto rates = [&](const std::array<double, 2>& s) {
      return std::array{-p[0] * s[0] * s[1] / population, (p[0] * s[0] / population - p[1]) * s[1]};
    };
    const std::vector<double> states = jetpinn::front::integrate(
        rates, std::array{population - first, first}, {at.begin(), at.end()});
    return VectorXd(
        Eigen::Map<const VectorXd, 0, Eigen::InnerStride<2>>(states.data() + 1, at.size()));
  };
}

Predict beam(double length, double load_over_section) {
  return [=](const VectorXd& p, const VectorXd& at) -> VectorXd {
    const auto x = at.array() / length;
    return (-x.pow(5) / 120 + x.pow(3) / 36 - 7 * x / 360) * std::pow(length, 5) *
           load_over_section / p[0];
  };
}

std::vector<Lab> labs() {
  const auto tank = [](const VectorXd& p, const VectorXd& t) -> VectorXd {
    return (1 - p[0] * t.array() / 2).max(0).square();
  };
  return {{"beam_inverse", {"E"}, VectorXd::Ones(1), beam(1, 1)},
          {"tank_inverse", {"C"}, VectorXd::Ones(1), tank},
          {"sir_inverse", {"beta", "gamma"}, Eigen::Vector2d(0.3, 0.1), epidemic(1, 0.01)}};
}

/// Classical least squares on the readings that a run used: estimates, then standard errors.
std::pair<VectorXd, VectorXd> classical(const Lab& lab, const Workspace& workspace) {
  const auto rows = workspace.rows("out/observations.csv");
  const auto count = static_cast<Eigen::Index>(rows.size());
  const auto column = [&](int c) {
    return VectorXd(VectorXd::NullaryExpr(count, [&](Eigen::Index i) { return rows[i][c]; }));
  };
  const auto predict = [&](const VectorXd& relative) {
    return lab.predict(relative.cwiseProduct(lab.truth), column(0));
  };
  VectorXd p = VectorXd::Ones(lab.truth.size());
  Eigen::MatrixXd slopes(count, p.size());
  Eigen::MatrixXd inverse;
  for (int iteration = 0; iteration < 15; ++iteration) {
    for (Eigen::Index k = 0; k < p.size(); ++k) {
      const VectorXd step = 1e-6 * VectorXd::Unit(p.size(), k);
      slopes.col(k) = (predict(p + step) - predict(p - step)) / 2e-6;
    }
    inverse =
        (slopes.transpose() * slopes).llt().solve(Eigen::MatrixXd::Identity(p.size(), p.size()));
    p += inverse * slopes.transpose() * (column(1) - predict(p));
  }
  const double variance =
      (column(1) - predict(p)).squaredNorm() / static_cast<double>(count - p.size());
  return {p.cwiseProduct(lab.truth),
          (variance * inverse.diagonal()).cwiseSqrt().cwiseProduct(lab.truth)};
}

void check_against_classical(const Lab& lab, const Workspace& workspace, const std::string& flags) {
  CAPTURE(lab.program, flags);
  const nlohmann::json summary = workspace.solve(lab.program + " --out out " + flags);
  REQUIRE(summary["verdict"] == "converged");
  const auto [values, errors] = classical(lab, workspace);
  for (Eigen::Index k = 0; k < values.size(); ++k) {
    const nlohmann::json& estimate = summary["unknowns"][lab.unknowns[k]];
    CHECK(estimate["value"].get<double>() == within(values[k], 0.1 * errors[k]));
    CHECK(estimate["std_error"].get<double>() == near(errors[k], 0.05));
  }
}

void check_errors(const std::string& command, double limit) {
  CAPTURE(command);
  const nlohmann::json summary = Workspace().solve(command);
  CHECK(summary["verdict"] == "converged");
  REQUIRE_FALSE(summary["errors"].empty());
  for (const auto& error : summary["errors"]) CHECK(error.get<double>() < limit);
}

}  // namespace

TEST_CASE("the forward labs reach their accuracy", "[labs]") {
  const std::string seed = " --seed " + std::to_string(GENERATE(0, 1, 2));
  check_errors("beam_inverse --lab forward" + seed, 1e-8);
  check_errors("beam_inverse --lab forward --set E=2e11 --set I=8e-6 --set L=4 --set q=500" + seed,
               1e-8);
  check_errors("beam_inverse --lab forward --optimizer adam,lbfgs" + seed, 1e-3);
  check_errors("tank_inverse --lab forward" + seed, 1e-6);
  check_errors("sprott_forward" + seed, 1e-8);
}

TEST_CASE("estimates and error bars are those of classical least squares", "[labs]") {
  const std::string seed = "--seed " + std::to_string(GENERATE(range(0, 10)));
  for (const Lab& lab : labs()) {
    for (const char* method : {"", " --method patches"})
      check_against_classical(lab, Workspace(), seed + method);
  }
}

TEST_CASE("SI units and head counts need no tuning", "[labs]") {
  const Workspace workspace;
  workspace.write("steel.csv",
                  "x (m),y "
                  "(m)\n0.5,-0.00228\n1,-0.00420\n1.5,-0.00553\n2,-0.00596\n2.5,-0.00556\n3,-0."
                  "00436\n3.5,-0.00239\n");
  check_against_classical(
      {"beam_inverse", {"E"}, VectorXd::Constant(1, 3e11), beam(4, 500 / 8e-6 * 4)}, workspace,
      "--data steel.csv --set L=4 --set I=8e-6 --set q=2000");
  REQUIRE(
      workspace.run("sed s/day,in_bed/t,I/ " + source_path("examples/influenza.csv") + " >flu.csv")
          .status == 0);
  check_against_classical(
      {"sir_inverse", {"beta", "gamma"}, Eigen::Vector2d(1.7, 0.45), epidemic(763, 1)}, workspace,
      "--data flu.csv --set N=763 --set I0=1");
}

TEST_CASE("the listed stages alone move the estimates, and the verdict says how far they got",
          "[labs]") {
  const Workspace workspace;
  for (const Lab& lab : labs()) {
    for (const std::string flags :
         {"--optimizer adam,lbfgs", "--optimizer adam:40", "--recipe lab", "--precision float32"}) {
      CAPTURE(lab.program, flags);
      const Workspace::Run run = workspace.run(lab.program + " --json --out out " + flags);
      const nlohmann::json summary = run.json();
      const auto [values, errors] = classical(lab, workspace);
      CHECK(run.status == (summary["verdict"] == "converged" ? 0 : 1));
      CHECK((summary["stages"].back()["optimizer"] == "gauss-newton") ==
            (flags == "--precision float32"));
      for (Eigen::Index k = 0; k < values.size(); ++k) {
        const double value = summary["unknowns"][lab.unknowns[k]]["value"];
        if (summary["verdict"] == "converged") CHECK(value == within(values[k], errors[k]));
        if (flags == "--optimizer adam,lbfgs") CHECK(value == near(values[k], 0.002));
        if (flags == "--optimizer adam:40") CHECK(summary["verdict"] == "not_converged");
        CHECK(summary["unknowns"][lab.unknowns[k]]["std_error"].get<double>() ==
              near(errors[k], 0.05));
        if (flags == "--recipe lab") CHECK(value == near(values[k], 0.03));
      }
    }
  }
}

TEST_CASE("without readings nothing is identifiable, but there is advice", "[labs]") {
  CHECK(Workspace().solve("beam_inverse --lab no-data")["verdict"] == "not_identifiable");
  const nlohmann::json tank = Workspace().solve("tank_inverse --lab no-data --set C=1");
  CHECK(tank["verdict"] == "not_identifiable");
  CHECK(tank["unknowns"]["C"]["std_error"].is_null());
  CHECK(tank["advice"][0]["at"]["t"].get<double>() == within(1, 0.01));
  CHECK(tank["advice"][0]["sensitivity"]["C"].get<double>() == near(-0.5, 1e-4));
}

TEST_CASE("a first level that is not set is estimated", "[labs]") {
  const Workspace workspace;
  std::string tank = "t,h\n";
  std::string outbreak = "t,I\n";
  for (int i = 1; i <= 12; ++i) {
    tank += fmt::format("{},{}\n", i, std::pow(std::sqrt(2.5) - 0.1 * i, 2));
    const VectorXd day = VectorXd::Constant(1, 8.0 * i);
    outbreak +=
        fmt::format("{},{}\n", day[0], epidemic(1, 1e-4)(Eigen::Vector2d(0.3, 0.1), day)[0]);
  }
  workspace.write("tank.csv", tank);
  workspace.write("outbreak.csv", outbreak);
  const nlohmann::json drained = workspace.solve("tank_inverse --data tank.csv");
  CHECK(drained["verdict"] == "converged");
  CHECK(drained["unknowns"]["C"]["value"].get<double>() == near(0.2, 1e-4));
  CHECK(drained["unknowns"]["h0"]["value"].get<double>() == near(2.5, 1e-4));
  const nlohmann::json spread = workspace.solve("sir_inverse --data outbreak.csv");
  CHECK(spread["verdict"] == "converged");
  CHECK(spread["unknowns"]["beta"]["value"].get<double>() == near(0.3, 1e-3));
  CHECK(spread["unknowns"]["I0"]["value"].get<double>() == near(1e-4, 1e-2));
}

TEST_CASE("the discharge coefficient follows from the areas", "[labs]") {
  const nlohmann::json summary = Workspace().solve("tank_inverse --set A_t=2 --set A_o=0.5");
  for (const char* part : {"value", "std_error"}) {
    CHECK(summary["derived"]["C_d"][part].get<double>() ==
          near(summary["unknowns"]["C"][part].get<double>() * 4 / std::sqrt(19.62), 1e-12));
  }
}

TEST_CASE("a seed gives the same bits", "[labs]") {
  const std::string command =
      GENERATE("sir_inverse --seed 5", "beam_inverse --recipe lab --optimizer adam:50,lbfgs:50",
               "tank_inverse --gradient forward");
  nlohmann::json first = Workspace().solve(command);
  nlohmann::json second = Workspace().solve(command);
  first["seconds"] = second["seconds"];
  CHECK(first == second);
}

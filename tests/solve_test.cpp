#include <cmath>
#include <random>

#include "jetpinn/jetpinn.hpp"
#include "line_handles.hpp"
#include "testing.hpp"

using namespace jetpinn;

namespace {

/// A field u(t) on [0, 2], with an equation in it and these unknowns.
Problem line(const std::string& equation, const std::vector<UnknownDeclaration>& unknowns = {}) {
  Problem problem;
  problem.coordinate("t", 0, 2);
  problem.field("u");
  problem.unknowns = unknowns;
  problem.equation("the equation", parse_formula({equation}, problem));
  return problem;
}

Readings decay_readings(int count = 12, double noise = 0.01) {
  std::mt19937_64 random(3);
  Readings readings{evenly_spaced(0.1, 2, count), {}};
  for (const double time : readings.points.coordinates) {
    readings.values.push_back(std::exp(-1.44 * time) +
                              std::normal_distribution(0.0, noise)(random));
  }
  return readings;
}

Problem decay(const std::string& rate, const std::vector<UnknownDeclaration>& unknowns,
              const Readings& readings = decay_readings()) {
  Problem problem = line("u_t + " + rate + "*u", unknowns);
  problem.condition("the start", at(t, 0), u, {1});
  problem.observe("the readings", u, readings);
  return problem;
}

}  // namespace

TEST_CASE("bands, sensitivities and derived errors follow the closed form", "[solve]") {
  Problem problem = decay("k", {{"k", 10, {0, 20}}});
  problem.derive("half_life", parse_formula({"log(2)/k"}, problem));
  const Summary summary = solve(problem);
  REQUIRE(summary.verdict == Verdict::converged);
  const double k = summary["k"].value;
  const double error = summary["k"].std_error.value_or(0);
  CHECK(summary["half_life"].std_error.value_or(0) == near(std::log(2) / (k * k) * error, 1e-6));
  CHECK(summary.correlations[0][1] == near(-1, 1e-9));
  const Spread spread = summary.solution.spread(u, {1.0});
  CHECK(spread.sensitivities[0][0] == near(-std::exp(-k), 1e-3));
  CHECK(spread.std_error[0] == near(std::exp(-k) * error, 1e-2));
  CHECK(spread.band[0] == near(2.20099 * spread.std_error[0], 1e-5));  // Student's t, 11 degrees
  CHECK(summary.advice.at(0).point[0] == within(1 / k, 0.01));
}

TEST_CASE("a missing condition widens the error bar as a second parameter would", "[solve]") {
  const Readings readings = decay_readings();
  Problem open = line("u_t + k*u", {{"k", 1, positive}});
  open.observe("the readings", u, readings);
  Problem explicit_start = open;
  explicit_start.unknown("first", 0.5);
  explicit_start.condition("the start", at(t, 0), parse_formula({"u - first"}, explicit_start));
  const Summary a = solve(open);
  const Summary b = solve(explicit_start);
  REQUIRE(a.verdict == Verdict::converged);
  CHECK(a["k"].value == within(b["k"].value, 0.05 * b["k"].std_error.value_or(0)));
  CHECK(a["k"].std_error.value_or(0) == near(b["k"].std_error.value_or(0), 0.01));
  CHECK(a["k"].std_error.value_or(0) >
        1.2 * solve(decay("k", {{"k", 1, positive}}))["k"].std_error.value_or(0));
}

TEST_CASE("unknowns that act only together are named with their combination", "[solve]") {
  const Summary summary = solve(decay("b/a", {{"a", 2, positive}, {"b", 1, positive}}));
  CHECK(summary.verdict == Verdict::not_identifiable);
  CHECK_FALSE(summary["a"].std_error);
  REQUIRE(summary.combinations.size() == 1);
  CHECK(summary.combinations[0].name == "b / a");
  CHECK(summary.combinations[0].value == near(solve(decay("k", {{"k", 1}}))["k"].value, 1e-3));
}

TEST_CASE("of two equally good fits, the one nearer the start is returned", "[solve]") {
  const double start = GENERATE(-0.4, 3.0);
  const Summary summary = solve(decay("k^2", {{"k", start}}));
  CHECK(summary["k"].value == near(std::copysign(1.2, start), 0.02));
  REQUIRE(summary.alternatives.size() == 1);
  CHECK(summary.alternatives[0][0] == near(-summary["k"].value, 1e-3));
}

TEST_CASE("what nothing determines is not identifiable", "[solve]") {
  CHECK(solve(line("u_t + u")).verdict == Verdict::not_identifiable);
  CHECK(solve(decay("k", {{"k", 1, positive}}, {{0.0, 0.0}, {1.01, 0.99}})).verdict ==
        Verdict::not_identifiable);
  CHECK_THAT(solve(decay("k", {{"k", 1, positive}}, {{1.0}, {0.3}})).reason,
             mentions("too few readings"));
}

TEST_CASE("a surplus condition fixes an eigenvalue", "[solve]") {
  Problem problem = line("u_tt + k*u", {{"k", 2, positive}});
  problem.condition("the ends", at(t, {0, 2}), u);
  problem.condition("the slope", at(t, 0), u.d(t), {1});
  const Summary summary = solve(problem);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["k"].value == near(std::pow(std::acos(0), 2), 1e-6));
}

TEST_CASE("an integral or a symmetry can stand in for a condition", "[solve]") {
  Problem problem = line("u_tt - u");
  priors::integral(problem, u, 2 * std::sinh(1));
  priors::symmetric(problem, u, {t, 1});
  const Summary summary = solve(problem);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary.solution.evaluate(u, {0.3})[0] == near(std::cosh(0.7), 1e-7));
}

TEST_CASE("a monotone prior holds against the readings", "[solve]") {
  Problem problem;
  problem.coordinate("t", 0, 2);
  problem.field("u");
  problem.observe("the readings", u, {evenly_spaced(0, 2, 7), {0, 1, 2, 1.5, 2, 3, 4}, {0.1}});
  priors::smooth(problem, u, {t});
  const auto least_slope = [&] {
    const std::vector<double> slopes =
        solve(problem).solution.evaluate(u.d(t), evenly_spaced(0, 2, 101));
    return *std::min_element(slopes.begin(), slopes.end());
  };
  CHECK(least_slope() < -0.5);
  priors::increasing(problem, u, t);
  CHECK(least_slope() > -0.1);
}

TEST_CASE("a thin boundary layer is resolved", "[solve]") {
  Problem problem = line("u_t - 0.002*u_tt");
  problem.condition("inflow", at(t, 0), u);
  problem.condition("outflow", at(t, 2), u, {1});
  const Summary summary = solve(problem);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary.solution.evaluate(u, {1.998})[0] == near(std::exp(-1), 1e-4));
}

TEST_CASE("Blasius's boundary layer has its known wall shear", "[solve]") {
  Problem problem = line("2*u_ttt + 5*u*u_tt");  // t is a fifth of the similarity variable
  problem.condition("the wall", at(t, 0), {u, u.d(t)});
  problem.condition("the stream", at(t, 2), u.d(t), {5});
  const Summary summary = solve(problem);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary.solution.evaluate(u.d(t, 2), {0.0})[0] == near(25 * 0.332057, 1e-5));
}

TEST_CASE("a solution that blows up is not called converged", "[solve]") {
  Problem problem = line("u_t - u^2");
  problem.condition("the start", at(t, 0), u, {1});
  CHECK(solve(problem).verdict == Verdict::not_converged);
}

TEST_CASE("a network too large for Gauss-Newton is left to L-BFGS", "[solve]") {
  Options options;
  options.memory_limit = 1000;
  const Summary summary = solve(decay("k", {{"k", 1, positive}}), options);
  REQUIRE(summary.stages.size() == 4);
  CHECK_THAT(summary.stages[2].stop_reason, mentions("left to L-BFGS"));
  CHECK(summary.stages[3].optimizer == Optimizer::lbfgs);
  CHECK(summary["k"].value == near(1.44, 0.03));
}

TEST_CASE("an unknown that is zero stays identifiable after listed stages and on resuming",
          "[solve]") {
  const Problem problem = decay("(1.44 + k)", {{"k", 0.5}}, decay_readings(12, 1e-12));
  Options listed;
  listed.stages = {{Optimizer::gauss_newton, 300}};
  Options resuming;
  resuming.resume = solve(problem).solution;
  for (const Options& options : {listed, resuming}) {
    const Summary summary = solve(problem, options);
    CHECK(summary["k"].value == within(0, 1e-5));
    CHECK(summary["k"].std_error.value_or(1) < 1e-5);
  }
}

TEST_CASE("a residual that fails names its term and point", "[solve]") {
  CHECK_THROWS_WITH(solve(line("u_t - log(1 - t)")),
                    mentions("'the equation' is not a finite number at t = 1."));
  Problem problem = line("u_t");
  problem.equation("fragile", formula(
                                  [](auto value, double time) {
                                    if (time > 1.5) throw std::runtime_error("out of range");
                                    return value;
                                  },
                                  u, t));
  CHECK_THROWS_WITH(solve(problem),
                    mentions("'fragile' failed at t = 1.5") && mentions("out of range"));
  // A plain root has no slope at zero.
  Problem root = line("u_t");
  root.condition("root", at(t, 0), formula([](auto value) { return sqrt(0.0 * value); }, u));
  CHECK_THROWS_WITH(solve(root), mentions("'root' has no finite derivative at t = 0"));
}

TEST_CASE("a malformed problem is refused", "[solve]") {
  CHECK_THROWS_WITH(solve(decay("k", {{"k", -1, positive}})), mentions("the start of 'k'"));
  CHECK_THROWS_WITH(solve(decay("k", {{"k", 1}}, {{3.0}, {1}})), mentions("outside the domain"));
  CHECK_THROWS_WITH(solve(decay("k", {{"k", 1}}, {{1.0, 2.0}, {1}})), mentions("needs 2 readings"));
  Problem problem = line("u_t");
  problem.equation("too high", u.d(t, 5));
  CHECK_THROWS_WITH(solve(problem), mentions("order 5"));
}

TEST_CASE("a periodic coordinate stands in for both conditions", "[solve]") {
  Problem problem;
  const Coordinate x = problem.periodic_coordinate("x", 0, 2 * M_PI);
  const Field u = problem.field("u");
  const auto forced = [](auto bend, auto level, double at) {
    return level - bend - 2 * std::sin(at);
  };
  problem.equation("ring", formula(forced, u.d(x, 2), u, x));
  const Summary summary = solve(problem);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary.solution.evaluate(u, {1.0})[0] == near(std::sin(1.0), 1e-6));
}

TEST_CASE("a weight on readings moves the estimate, and the error bar allows for it", "[solve]") {
  Problem problem = line("u_t", {{"m", 1}});
  problem.condition("the level", at(t, 0), parse_formula({"u - m"}, problem));
  problem.observe("one", u, {{0.5}, {1}, {1}});
  problem.observe("another", u, {{1.5}, {2}, {1}}).weight = 3;
  const Summary summary = solve(problem);
  CHECK(summary["m"].value == near(1.75, 1e-3));
  CHECK(summary["m"].std_error.value_or(0) == near(std::sqrt(10) / 4, 1e-3));
}

TEST_CASE("a joint fit has the error bar of the classical one", "[solve]") {
  // The prior is on a field that no reading sees, so it only makes the fit a joint one.
  const Readings readings = decay_readings(60);
  Problem joint = decay("k", {{"k", 1, positive}}, readings);
  const Field idle = joint.field("idle");
  joint.condition("its ends", at(t, {0, 2}), idle, {1});
  priors::smooth(joint, idle, {t});
  const Summary classical = solve(decay("k", {{"k", 1, positive}}, readings));
  const Summary summary = solve(joint);
  const double error = classical["k"].std_error.value_or(0);
  CHECK_THAT(summary.method, mentions("network"));
  CHECK(summary["k"].value == within(classical["k"].value, 0.3 * error));
  CHECK(summary["k"].std_error.value_or(0) == near(error, 0.15));
}

TEST_CASE("a loose tolerance makes no misfit, and a positive field's band stays positive",
          "[solve]") {
  Readings exact = decay_readings(12, 1e-7);
  exact.noise = {1e-7};
  Options loose;
  loose.tolerance = 0.1;
  loose.method = GENERATE(Method::patches, Method::network);
  CHECK(solve(decay("k", {{"k", 1, positive}}, exact), loose).verdict == Verdict::converged);

  Problem vague = decay("k", {{"k", 1, positive}}, {{0.1}, {0.8}, {0.3}});
  vague.fields[0].options.positive = true;
  const Spread spread = solve(vague).solution.spread(u, {1.0});
  CHECK(spread.band[0] > spread.upper[0] / 2);
  CHECK(spread.lower[0] > 0);
}

#include <cmath>
#include <fstream>
#include <sstream>

#include "jetpinn/jetpinn.hpp"
#include "line_handles.hpp"
#include "paths.hpp"
#include "testing.hpp"
#include "workspace.hpp"

#include <nlohmann/json.hpp>

using namespace jetpinn;

namespace {

Study study_of(const std::string& text) {
  return read_problem_file(Workspace().write("p.toml", text)).study;
}

/// A field u(t) on [0, 1] that starts at 1.
Problem from_one(const std::vector<UnknownDeclaration>& unknowns = {}) {
  Problem problem;
  problem.coordinate("t", 0, 1);
  problem.field("u");
  problem.unknowns = unknowns;
  problem.condition("the start", at(t, 0), u, {1});
  return problem;
}

/// Checks one unknown against least squares on the closed form, with the noise stated.
template <class Truth>
void check_fit(Problem problem, double value, Truth truth) {
  constexpr double noise = 0.01;
  Readings readings{evenly_spaced(0.03, 0.98, 20), {}, {noise}};
  double information = 0;
  for (const double time : readings.points.coordinates) {
    readings.values.push_back(truth(time, value));
    information +=
        std::pow((truth(time, value + 1e-6) - truth(time, value - 1e-6)) / 2e-6 / noise, 2);
  }
  problem.observe("the readings", u, readings);
  const Summary summary = solve(problem);
  CAPTURE(summary.reason);
  REQUIRE(summary.verdict == Verdict::converged);
  CHECK(summary.unknowns[0].value == within(value, 0.03 / std::sqrt(information)));
  CHECK(summary.unknowns[0].std_error.value_or(0) == near(1 / std::sqrt(information), 0.01));
}

}  // namespace

TEST_CASE("hard problems on a line get their verdict, and no more error than is claimed",
          "[patches]") {
  std::ostringstream content;
  content << std::ifstream(std::string(source_folder) + "/tests/problems/lines.txt").rdbuf();
  const std::string all = content.str();
  int count = 0;
  for (std::size_t first = all.find("\n## "); first != std::string::npos; ++count) {
    const std::size_t next = all.find("\n## ", first + 1);
    const std::string text = all.substr(first + 1, next - first);
    first = next;
    const Study study = study_of(text);
    const Summary summary = solve(study.problem);
    CAPTURE(text, summary.reason);
    CHECK_THAT(text.substr(0, text.find('\n')), mentions(std::string(" ") + name(summary.verdict)));
    if (summary.verdict != Verdict::converged) continue;
    for (const Reference& reference : study.references)
      CHECK(reference.error(summary.solution) <= 3 * summary.accuracy);
  }
  CHECK(count > 100);
}

TEST_CASE("a network that misses a jump, a pulse or an event is not converged", "[patches]") {
  const std::string physics =
      GENERATE("equations = ['p_t = 0']\ndefinitions = { p = '(1 + step(t - 0.5))*u' }",
               "equations = ['u_t = exp(-((t - 0.4321)/1e-5)^2)/1e-5']",
               "equations = ['u_t = -u']\nevents = [{ at = 't = 0.5', set = { u = 'u + 1' } }]");
  Study study = study_of(
      "fields = ['u']\ndomain = { t = [0, 1] }\nconditions = [{ at = 't = 0', hold = 'u = 1' }]\n" +
      physics);
  CHECK(solve(study.problem).verdict == Verdict::converged);
  study.options.method = Method::network;
  const Summary summary = solve(study.problem, study.options);
  CHECK(summary.method == "network, checked by patches");
  CHECK(summary.verdict == Verdict::not_converged);
  CHECK(summary.accuracy > 0.1);
}

TEST_CASE("the place of a step, a delta, an event or a switch can be an unknown", "[patches]") {
  const auto with = [](const std::string& equation) {
    Problem problem = from_one({{"a", 0.3, {0, 1}}});
    problem.equation("the equation", parse_formula({equation}, problem));
    return problem;
  };
  check_fit(with("u_t - step(t - a)"), 0.6,
            [](double x, double a) { return 1 + std::max(x - a, 0.0); });
  const auto kicked = [](double x, double a) {
    return std::exp(-3 * x) + (x < a ? 0 : std::exp(-3 * (x - a)));
  };
  check_fit(with("u_t + 3*u - delta(t - a)"), 0.32, kicked);
  Problem dosed = with("u_t + 3*u");
  dosed.event("the dose", Unknown{0}, {u}, parse_formula({"u + 1"}, dosed));
  check_fit(dosed, 0.32, kicked);

  // The slope doubles where the field itself reaches 1 + a.
  const auto switched = [](double x, double a) { return 1 + x + std::max(x - a, 0.0); };
  const Problem stepping =
      study_of(
          "fields = ['u']\nequations = ['u_t = 1 + step(u - 1 - a)']\ndomain = { t = [0, 1] }\n"
          "unknowns = { a = { start = 0.3, min = 0 } }\nconditions = [{ at = 't = 0', hold = 'u = "
          "1' }]")
          .problem;
  check_fit(stepping, 0.6, switched);
  Problem branching = from_one({{"a", 0.3, positive}});
  const auto branch = [](auto slope, auto level, auto a) {
    return slope - (level.a < 1 + a.a ? 1.0 : 2.0);
  };
  branching.equation("a branch", formula(branch, u.d(t), u, Unknown{0}));
  check_fit(branching, 0.6, switched);
}

TEST_CASE("a functor gets jumps and pulses from expressions, breaks and a dense scan",
          "[patches]") {
  const auto final_value = [](const Problem& problem) {
    const Summary summary = solve(problem);
    CHECK(summary.verdict == Verdict::converged);
    return summary.solution.evaluate(u, {1.0})[0];
  };
  const auto pulse = [](double width) {
    return [=](auto slope, double x) {
      return slope - std::exp(-std::pow((x - 0.4321) / width, 2)) / (width * std::sqrt(M_PI));
    };
  };
  Problem scanned = from_one();
  scanned.equation("a pulse", formula(pulse(2e-5), u.d(t), t));
  CHECK(final_value(scanned) == near(2, 1e-9));

  Problem declared = from_one();
  declared.equation("a narrower one", formula(pulse(1e-9), u.d(t), t));
  declared.declare_break(t, constant(0.4321));
  CHECK(final_value(declared) == near(2, 1e-6));

  Problem composed = from_one();
  composed.equation("an impulse",
                    formula([](auto slope, auto load, double x) { return slope - x * load; },
                            u.d(t), parse_formula({"delta(t - 0.25)"}, composed), t));
  CHECK(final_value(composed) == near(1.25, 1e-12));
}

TEST_CASE("other solutions are mentioned, and a prior chooses among them", "[patches]") {
  const std::string bratu =
      "fields = ['u']\nequations = ['u_xx + exp(u) = 0']\ndomain = { x = [0, 1] }\n"
      "conditions = [{ at = ['x = 0', 'x = 1'], hold = 'u = 0' }]\n";
  // u(1/2) = 2·log cosh(θ/4), where θ = √2·cosh(θ/4).
  const Summary lower = solve(study_of(bratu).problem);
  CHECK(lower.solution.evaluate(u, {0.5})[0] ==
        near(2 * std::log(std::cosh(1.5171645990508 / 4)), 1e-10));
  CHECK_THAT(lower.notes.at(0), mentions("not unique") && mentions("u = 4.09"));
  const Summary upper =
      solve(study_of(bratu + "priors = [{ kind = 'bounded', of = 'u', at = 'x = 0.5', min = 2 }]")
                .problem);
  CHECK(upper.verdict == Verdict::converged);
  CHECK(upper.solution.evaluate(u, {0.5})[0] ==
        near(2 * std::log(std::cosh(10.938702772122 / 4)), 1e-10));
}

TEST_CASE("a start that cannot be evaluated is passed over", "[patches]") {
  Problem problem = from_one({{"a", 0.5, positive}});
  problem.equation("decay", parse_formula({"u_t + log(a - 1)*u"}, problem));
  problem.observe("the readings", u, {{0.5, 1}, {std::exp(-0.5), std::exp(-1)}, {0.01}});
  Options options;
  options.method = GENERATE(Method::patches, Method::network);
  CHECK(solve(problem, options)["a"].value == near(1 + std::exp(1), 1e-3));
}

TEST_CASE("patches are saved, resumed from and reported, also where they fail", "[command]") {
  const Workspace workspace;
  const std::string outbreak = "jetpinn solve --out out " + source_path("examples/outbreak.toml");
  const nlohmann::json first = workspace.solve(outbreak);
  CHECK(first["method"] == "patches, checked by richer patches");
  for (const char* flags : {" --resume", " --resume --method network", " --resume"}) {
    const nlohmann::json again = workspace.solve(outbreak + flags);
    CHECK(again["verdict"] == "converged");
    CHECK(again["unknowns"]["beta"]["value"].get<double>() ==
          near(first["unknowns"]["beta"]["value"], 1e-3));
  }
  workspace.write("p.toml",
                  "fields = ['u']\nequations = ['u_t = u^2']\ndomain = { t = [0, 2] }\n"
                  "conditions = [{ at = 't = 0', hold = 'u = 1' }]");
  const Workspace::Run run = workspace.run("jetpinn solve p.toml --out blown");
  CHECK(run.status == 1);
  CHECK_THAT(run.out, mentions("beyond t = 1"));
  CHECK(workspace.rows("blown/solution.csv")[250][1] == near(2, 1e-9));
  CHECK_THAT(workspace.read("blown/report.html"), mentions("not_converged"));
}

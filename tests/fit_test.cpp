#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <sstream>

#include "jetpinn/jetpinn.hpp"
#include "testing.hpp"
#include "workspace.hpp"

#include <nlohmann/json.hpp>

using namespace jetpinn;

namespace {

using Numbers = std::vector<double>;

/// Quantiles of 0.975: the normal one, and Student's with 3 degrees of freedom.
constexpr double normal_quantile = 1.959964;
constexpr double student_quantile_3 = 3.182446;

template <class Function>
Numbers each(const Numbers& places, Function function) {
  Numbers values;
  values.reserve(places.size());
  for (const double place : places) values.push_back(function(place));
  return values;
}

Numbers times_to(double end, int count) {
  return evenly_spaced(end / count, end, count);
}

/// By Box and Muller, so that every standard library gives the same draws.
class Noise {
 public:
  double operator()(double deviation) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return deviation * radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  double uniform() { return (static_cast<double>(random_()) + 0.5) / 0x1p32; }
  std::mt19937 random_{1};
};

std::string csv_of(const std::string& header, const std::vector<Numbers>& columns) {
  std::ostringstream text;
  text.precision(15);
  text << header << '\n';
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    for (const Numbers& column : columns) {
      if (row < column.size()) text << column[row];
      text << (&column == &columns.back() ? '\n' : ',');
    }
  }
  return text.str();
}

/// The keys of the problem's one table follow its text.
Study study_with(const std::string& problem, const std::string& table, const std::string& keys) {
  const Workspace workspace;
  workspace.write("data.csv", table);
  return read_problem_file(
             workspace.write("p.toml", problem + "\n[[data]]\nfile = 'data.csv'\n" + keys))
      .study;
}

Summary fitted(const std::string& problem, const std::string& table, const std::string& keys = "") {
  return solve(study_with(problem, table, keys).problem);
}

std::string course(const std::string& slope, const std::string& start,
                   const std::string& unknowns) {
  return "fields = ['u']\ndomain = { t = [0, 10] }\nequations = ['u_t = " + slope +
         "']\nconditions = [{ at = 't = 0', hold = 'u = " + start + "' }]\nunknowns = { " +
         unknowns + " }\n";
}

const std::string constant_level = course("0", "m", "m = 1");
const std::string straight_line = course("a", "b", "a = 1, b = 1");
const std::string decaying =
    course("-k*u", "u0", "k = { start = 1, min = 0 }, u0 = { start = 1, min = 0 }");

double mean_of(const Numbers& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Weighted least squares for y = intercept + slope·x.
struct Straight {
  Straight(const Numbers& x, const Numbers& y, Numbers weights = {}) {
    weights.resize(x.size(), 1);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double centre = std::inner_product(x.begin(), x.end(), weights.begin(), 0.0) / total;
    const double level = std::inner_product(y.begin(), y.end(), weights.begin(), 0.0) / total;
    for (std::size_t i = 0; i < x.size(); ++i) {
      spread += weights[i] * std::pow(x[i] - centre, 2);
      slope += weights[i] * (x[i] - centre) * y[i];
    }
    slope /= spread;
    intercept = level - slope * centre;
    for (std::size_t i = 0; i < x.size(); ++i)
      squares += weights[i] * std::pow(intercept + slope * x[i] - y[i], 2);
    noise = std::sqrt(squares / static_cast<double>(x.size() - 2));
  }

  [[nodiscard]] double slope_error() const { return noise / std::sqrt(spread); }

  double slope = 0, intercept = 0, spread = 0, squares = 0, noise = 0;
};

void check_estimate(const Summary& summary, const std::string& name, double value, double error) {
  CAPTURE(name, summary.reason);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary[name].value == within(value, 0.02 * error));
  CHECK(summary[name].std_error.value_or(0) == near(error, 0.01));
}

std::array<double, 2> interval_of(const Estimate& estimate) {
  return estimate.interval.value_or(std::array{HUGE_VAL, HUGE_VAL});
}

std::string all_notes(const Summary& summary) {
  return std::accumulate(summary.notes.begin(), summary.notes.end(), std::string());
}

}  // namespace

TEST_CASE("each column has its own noise and freedom, unless they are pooled", "[solve]") {
  const std::string two_lines =
      "fields = ['u', 'v']\ndomain = { t = [0, 10] }\nequations = ['u_t = a', 'v_t = c']\n"
      "conditions = [{ at = 't = 0', hold = ['u = b', 'v = d'] }]\n"
      "unknowns = { a = 1, b = 1, c = 1, d = 1 }";
  Noise noise;
  const Numbers t = times_to(10, 60);
  const Numbers early(t.begin(), t.begin() + 5);
  const Numbers u = each(t, [&](double x) { return 2 * x + noise(0.01); });
  const Numbers v = each(early, [&](double x) { return 3 - 5 * x + noise(0.2); });
  const Straight many(t, u);
  const Straight few(early, v);

  const Summary apart = fitted(two_lines, csv_of("t,u,v", {t, u, v}));
  check_estimate(apart, "a", many.slope, many.slope_error());
  check_estimate(apart, "c", few.slope, few.slope_error());
  CHECK(interval_of(apart["c"])[1] - few.slope ==
        near(student_quantile_3 * few.slope_error(), 0.01));
  const FitReport report = apart.fit.value_or(FitReport());
  CHECK(report.sum_of_squares == near(many.squares + few.squares, 1e-6));
  CHECK(report.readings == 65);
  CHECK(report.degrees_of_freedom == near(61, 1e-6));
  CHECK(report.aic - report.deviance == near(2 * (4 + 2), 1e-6));

  const double level = std::sqrt((many.squares + few.squares) / 61);
  const Summary pooled = fitted(two_lines, csv_of("t,u,v", {t, u, v}), "pool_noise = true");
  CHECK(pooled["a"].std_error.value_or(0) == near(level / std::sqrt(many.spread), 0.01));
}

TEST_CASE("a reading that repeats a condition tells nothing of the noise", "[solve]") {
  const std::string problem = course("-k*u", "1", "k = { start = 1, min = 0 }");
  CHECK(fitted(problem, "t,u\n0,1\n2,0.5\n").verdict == Verdict::not_identifiable);
}

TEST_CASE("noise models give their classical estimates", "[solve]") {
  Noise noise;
  const Numbers t = times_to(10, 25);
  SECTION("a column of standard deviations") {
    const Numbers sd = each(t, [](double x) { return 0.01 + x * x / 50; });
    const Numbers u = each(t, [&](double x) { return 2 * x + noise(0.01 + x * x / 50); });
    const Straight line(t, u, each(sd, [](double s) { return 1 / (s * s); }));
    check_estimate(fitted(straight_line, csv_of("t,u,sd", {t, u, sd}), "noise_column = 'sd'"), "a",
                   line.slope, 1 / std::sqrt(line.spread));
  }
  SECTION("lognormal") {
    const Numbers logarithms = each(t, [&](double x) { return 3 - 0.8 * x + noise(0.3); });
    const Numbers u = each(logarithms, [](double x) { return std::exp(x); });
    const Straight line(t, logarithms);
    check_estimate(fitted(decaying, csv_of("t,u", {t, u}), "noise_model = 'lognormal'"), "k",
                   -line.slope, line.slope_error());
  }
  SECTION("proportional") {
    const Numbers ratios = each(t, [&](double) { return 2 + noise(0.3); });
    Numbers u = t;
    double squares = 0;
    for (std::size_t i = 0; i < t.size(); ++i) {
      u[i] *= ratios[i];
      squares += std::pow(ratios[i] - mean_of(ratios), 2);
    }
    check_estimate(
        fitted(course("a", "0", "a = 1"), csv_of("t,u", {t, u}), "noise_model = 'proportional'"),
        "a", mean_of(ratios), std::sqrt(squares / 24 / 25));
  }
  SECTION("Poisson") {
    const double rate = (0 + 7 + 5 + 13 + 16) / (1.0 + 2 + 4 + 6 + 9);
    check_estimate(fitted(course("a", "0", "a = 1"), "t,u\n1,0\n2,7\n4,5\n6,13\n9,16\n",
                          "noise_model = 'poisson'"),
                   "a", rate, std::sqrt(rate / 22));
  }
  SECTION("censored") {
    // The log-likelihood of two readings and two limits, whose noise is 1.
    const auto likelihood = [](double m) {
      return -(std::pow(m - 1.5, 2) + std::pow(m - 2.2, 2)) / 2 +
             std::log(std::erfc((m - 1) / std::numbers::sqrt2) *
                      std::erfc((0.5 - m) / std::numbers::sqrt2));
    };
    const Numbers grid = times_to(3, 3000);
    const Numbers values = each(grid, likelihood);
    const auto top = std::max_element(values.begin(), values.end());
    check_estimate(fitted(constant_level, "t,u\n1,1.5\n2,<1\n3,2.2\n4,> 0.5\n", "noise = 1"), "m",
                   grid[top - values.begin()], 1e-3 / std::sqrt(2 * *top - top[-1] - top[1]));
  }
  SECTION("a prior") {
    check_estimate(fitted(course("0", "m", "m = { start = 1, prior = { mean = 2, sd = 0.5 } }"),
                          "t,u\n1,3\n2,4\n", "noise = 1"),
                   "m", (3 + 4 + 4 * 2) / 6.0, 1 / std::sqrt(6));
  }
}

TEST_CASE("an absurd reading is named, and Student's noise resists it", "[solve]") {
  Noise noise;
  const Numbers t = times_to(10, 30);
  Numbers u = each(t, [&](double x) { return 2 * x + noise(0.1); });
  const Straight clean(t, u);
  u[11] *= 10;
  for (const char* keys : {"", "noise = 0.1"}) {
    const Summary plain = fitted(straight_line, csv_of("t,u", {t, u}), keys);
    CHECK(plain.verdict == Verdict::misfit);
    CHECK_THAT(plain.reason, mentions("line 13 of data.csv") && mentions("student"));
  }
  const Summary robust = fitted(straight_line, csv_of("t,u", {t, u}), "noise_model = 'student'");
  CHECK(robust.verdict == Verdict::converged);
  CHECK(robust["a"].value == within(clean.slope, clean.slope_error()));
  CHECK(robust["a"].std_error.value_or(0) == near(clean.slope_error(), 0.3));
}

TEST_CASE("an absurd reading among few is named, though it drags the fit", "[solve]") {
  const Summary summary =
      fitted(straight_line, "t,u\n1,2.1\n2,3.9\n3,6.0\n4,8.1\n5,9.9\n6,12.1\n7,41\n8,15.9\n");
  CHECK(summary.verdict == Verdict::misfit);
  CHECK_THAT(summary.reason, mentions("line 8 of data.csv"));
}

TEST_CASE("drifting noise widens the bars", "[solve]") {
  constexpr double correlation = 0.8;
  constexpr int count = 4000;
  Noise noise;
  double drift = 0;
  const Numbers t = times_to(10, count);
  const Numbers u = each(t, [&](double) { return 5 + (drift = correlation * drift + noise(0.1)); });
  const double error = 0.1 / (1 - correlation) / std::sqrt(count);
  for (const char* keys : {"", "correlation = 'ar1'"}) {
    const Summary summary = fitted(constant_level, csv_of("t,u", {t, u}), keys);
    CHECK(summary.verdict == Verdict::converged);
    CHECK(summary["m"].std_error.value_or(0) == near(error, 0.15));
    CHECK_THAT(all_notes(summary), mentions("correlat"));
  }
  const Summary ignored = fitted(constant_level, csv_of("t,u", {t, u}), "correlation = 'none'");
  CHECK(ignored["m"].std_error.value_or(0) == near(error / 3, 0.1));

  const Summary robust = fitted(constant_level, csv_of("t,u", {t, u}), "noise_model = 'student'");
  CHECK(robust["m"].std_error.value_or(0) == near(error, 0.15));
}

TEST_CASE("a wrong model is a misfit, however dense the readings and whatever their noise",
          "[solve]") {
  const auto [count, deviation] = GENERATE(std::pair{40, 0.02}, std::pair{2000, 0.2});
  const std::string keys = GENERATE("", "noise_model = 'student'", "correlation = 'ar1'");
  CAPTURE(count, keys);
  Noise noise;
  const Numbers t = times_to(10, count);
  const Numbers u = each(t, [&](double x) { return 10 / (1 + x) + noise(deviation); });
  const Summary wrong = fitted(decaying, csv_of("t,u", {t, u}), keys);
  CHECK(wrong.verdict == Verdict::misfit);
  CHECK_THAT(wrong.reason, mentions("systematic"));
}

TEST_CASE("a missed oscillation, a wrong model of experiments and a refuted prior are misfits",
          "[solve]") {
  Noise noise;
  const Numbers t = times_to(10, 180);
  const Numbers wavy = each(t, [&](double x) { return x + 3 * std::sin(12 * x) + noise(0.1); });
  CHECK_THAT(fitted(straight_line, csv_of("t,u", {t, wavy})).reason, mentions("oscillate"));

  const Numbers ids = each(t, [](double x) { return std::fmod(std::round(18 * x), 6); });
  const Numbers bent = each(t, [&](double x) { return x * x + noise(0.1); });
  CHECK(fitted(straight_line + "experiments = { by = 'id' }", csv_of("id,t,u", {ids, t, bent}))
            .verdict == Verdict::misfit);

  const Summary refuted =
      fitted(course("0", "m", "m = { start = 1, prior = { mean = 2, sd = 1 } }"),
             "t,u\n1,10\n2,10.1\n", "noise = 0.1");
  CHECK(refuted.verdict == Verdict::misfit);
  CHECK_THAT(refuted.reason, mentions("m 8 standard deviations"));
}

TEST_CASE("drifting noise at sensors in space widens the bars", "[solve]") {
  constexpr double correlation = 0.8;
  constexpr int count = 500;
  Noise noise;
  std::array<double, 2> drifts{};
  std::vector<Numbers> columns(3);
  double spread = 0;
  for (const double t : times_to(1, count)) {
    for (const int x : {0, 1}) {
      drifts[x] = correlation * drifts[x] + noise(0.02);
      columns[0].push_back(x);
      columns[1].push_back(t);
      columns[2].push_back(x + 2 * t + drifts[x]);
      spread += t * t;
    }
  }
  const Summary summary = fitted(
      "fields = ['u']\ndomain = { x = [0, 1], t = [0, 1] }\nequations = ['u_t = a']\n"
      "conditions = [{ at = 't = 0', hold = 'u = x' }]\nunknowns = { a = 1 }",
      csv_of("x,t,u", columns));
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["a"].std_error.value_or(0) ==
        near(0.02 / (1 - correlation) / std::sqrt(spread), 0.3));
}

TEST_CASE("intervals follow the likelihood to a bound, round a bend and to no end", "[solve]") {
  const auto with = [](const std::string& level, const std::string& reading) {
    return fitted(course("0", level, "a = { start = 1, min = 0 }"), "t,u\n1," + reading + "\n",
                  "noise = 1");
  };
  const Summary bounded = with("a", "-0.5");
  CHECK(bounded.verdict == Verdict::converged);
  CHECK(bounded["a"].at_bound);
  CHECK(bounded["a"].value == 0);
  CHECK(interval_of(bounded["a"])[0] == 0);
  CHECK(interval_of(bounded["a"])[1] == near(std::hypot(0.5, normal_quantile) - 0.5, 0.02));
  CHECK_THAT(all_notes(bounded), mentions("at a bound"));

  const Summary bent = with("1/a", "3");
  CHECK(bent.verdict == Verdict::converged);
  CHECK(interval_of(bent["a"])[0] == near(1 / (3 + normal_quantile), 0.02));
  CHECK(interval_of(bent["a"])[1] == near(1 / (3 - normal_quantile), 0.03));

  const Summary open = with("1/a", "1");
  CHECK(open.verdict == Verdict::not_identifiable);
  CHECK_THAT(open.reason, mentions("a is at least 0.3"));
}

TEST_CASE("an oscillator's frequency is found from near and far", "[solve]") {
  const std::string start = GENERATE("0.7", "6", "50");
  Noise noise;
  const Numbers t = times_to(20, 200);
  const Numbers u = each(t, [&](double x) { return std::cos(6 * x) + noise(0.05); });
  const Summary summary = fitted(
      "fields = ['u']\ndomain = { t = [0, 20] }\nequations = ['u_tt = -w^2*u']\n"
      "conditions = [{ at = 't = 0', hold = ['u = 1', 'u_t = 0'] }]\n"
      "unknowns = { w = { min = 0, start = " +
          start + " } }",
      csv_of("t,u", {t, u}));
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["w"].value == within(6, 2e-3));
  CHECK(summary.starts.at(0).origin == "declared");
}

TEST_CASE("a forcing's frequency is found, though no slope leads there", "[solve]") {
  Noise noise;
  const Numbers t = times_to(10, 100);
  const Numbers u = each(t, [&](double x) { return std::sin(9 * x) + noise(0.05); });
  const Summary summary = fitted(course("a*cos(w*t)", "0", "a = 1, w = { start = 1.3, min = 0 }"),
                                 csv_of("t,u", {t, u}));
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["w"].value == within(9, 5e-3));
}

TEST_CASE("a local minimum that leaves the readings unexplained is not converged", "[solve]") {
  Noise noise;
  // At such times the residuals show no pattern.
  Numbers t = each(times_to(20, 40), [&](double) { return std::abs(std::fmod(noise(100), 20)); });
  std::ranges::sort(t);
  const Numbers u = each(t, [&](double x) { return std::cos(7.9 * x) + noise(0.05); });
  const Summary summary = fitted(
      "fields = ['u']\ndomain = { t = [0, 20] }\nequations = ['u_tt = -w^2*u']\n"
      "conditions = [{ at = 't = 0', hold = ['u = 1', 'u_t = 0'] }]\n"
      "unknowns = { w = { start = 2, min = 0, max = 6 } }",
      csv_of("t,u", {t, u}));
  CHECK(summary.verdict == Verdict::not_converged);
  CHECK_THAT(summary.reason, mentions("local minimum"));
}

TEST_CASE("chaotic readings are fitted by multiple shooting", "[solve]") {
  const auto lorenz = [](const std::string& constants) {
    return "fields = ['x', 'y', 'z']\ndomain = { t = [0, 10] }\n"
           "equations = ['x_t = s*(y - x)', 'y_t = x*(r - z) - y', 'z_t = x*y - b*z']\n" +
           constants;
  };
  const Study truth =
      read_problem_file(
          Workspace().write(
              "p.toml",
              lorenz("constants = { s = 10, r = 28, b = 2.5 }\n"
                     "conditions = [{ at = 't = 0', hold = ['x = -5', 'y = -7', 'z = 20'] }]")))
          .study;
  const Solution path = solve(truth.problem).solution;
  Noise noise;
  std::vector<Numbers> columns{times_to(10, 250)};
  for (const int field : {0, 1, 2}) {
    columns.push_back(each(path.evaluate(Field{field}, Points(1, columns[0])),
                           [&](double value) { return value + noise(0.3); }));
  }
  const Summary summary =
      fitted(lorenz("unknowns = { s = { start = 3, min = 0 }, r = { start = 80, min = 0 }, "
                    "b = { start = 1, min = 0 } }"),
             csv_of("t,x,y,z", columns));
  CHECK(summary.verdict == Verdict::converged);
  for (const auto& [name, value] : {std::pair{"s", 10.0}, {"r", 28.0}, {"b", 2.5}}) {
    CHECK(summary[name].value == within(value, 4 * summary[name].std_error.value_or(0)));
    CHECK(summary[name].value == near(value, 0.02));
  }
}

TEST_CASE("experiments share unknowns, and have their own constants, events and unknowns",
          "[command]") {
  // Less its own kick, and over its own feed, each is a line of the shared slope.
  constexpr int experiments = 8;
  constexpr int readings = 6;
  Noise noise;
  const Numbers t = times_to(9, readings);
  std::vector<Numbers> columns(4);
  std::vector<Straight> lines;
  double spread = 0;
  double slope = 0;
  for (int id = 1; id <= experiments; ++id) {
    const Numbers fed = each(t, [&](double x) { return x * (1 + 0.1 * id); });
    const Numbers u = each(fed, [&](double x) { return id + 2 * x + noise(0.1); });
    for (int i = 0; i < readings; ++i) {
      const std::array<double, 4> row{1.0 * id, 1 + 0.1 * id, t[i],
                                      u[i] + (id == 3 && t[i] > 4 ? 7 : 0)};
      for (std::size_t c = 0; c < row.size(); ++c) columns[c].push_back(row[c]);
    }
    const Straight& line = lines.emplace_back(fed, u);
    spread += line.spread;
    slope += line.spread * line.slope;
  }
  slope /= spread;
  double squares = 0;
  for (const Straight& line : lines)
    squares += line.squares + line.spread * std::pow(line.slope - slope, 2);
  const double error = std::sqrt(squares / (experiments * (readings - 1) - 1) / spread);

  const Workspace workspace;
  workspace.write("data.csv", csv_of("id,feed,t,u", columns));
  workspace.write("kicks.csv", "id,t,size\n3,4,7\n");
  workspace.write("p.toml", course("a*q", "b", "a = 1, b = { start = 1, each = true }") + R"(
experiments = { by = "id", constants = { q = "feed" } }
events = [{ file = "kicks.csv", values = { kick = "size" }, set = { u = "u + kick" } }]
data = [{ file = "data.csv" }])");
  const nlohmann::json summary =
      workspace.solve("OMP_NUM_THREADS=1 jetpinn solve p.toml --out out");
  CHECK(summary["verdict"] == "converged");
  CHECK(summary["unknowns"]["a"]["value"].get<double>() == within(slope, 0.01 * error));
  CHECK(summary["unknowns"]["a"]["std_error"].get<double>() == near(error, 0.01));
  const double start = lines[2].intercept + (lines[2].slope - slope) * 1.3 * mean_of(t);
  CHECK(summary["unknowns"]["b[3]"]["value"].get<double>() == near(start, 1e-4));
  CHECK(summary["fit"]["sum_of_squares"].get<double>() == near(squares, 1e-6));
  CHECK(summary["starts"][0]["origin"] == "declared");
  CHECK(workspace.solve("OMP_NUM_THREADS=2 jetpinn solve p.toml")["unknowns"] ==
        summary["unknowns"]);
  CHECK_THAT(workspace.read("out/report.html"), mentions("u[8]"));

  workspace.write("at.csv", "t\n5\n");
  CHECK(workspace.run("jetpinn predict out --at at.csv --what 'u[3]' >at5.csv").status == 0);
  CHECK(workspace.rows("at5.csv").at(0).at(1) == near(start + 7 + slope * 1.3 * 5, 1e-4));
}

TEST_CASE("the output holds fitted values, residuals, profiles and correlations", "[command]") {
  Noise noise;
  const Numbers t = times_to(10, 25);
  const Numbers u = each(t, [&](double x) { return 0.2 * x + noise(0.7); });
  const Straight line(t, u);
  const Workspace workspace;
  workspace.write("data.csv", csv_of("t,u", {t, u}));
  workspace.write("p.toml", course("1/a", "b", "a = { start = 1, min = 0 }, b = 1") +
                                "data = [{ file = 'data.csv' }]");
  CHECK(workspace.run("jetpinn solve p.toml --out out").status == 0);
  CHECK_THAT(workspace.read("out/observations.csv"), mentions("t,u,u fitted,u residual\n"));
  const Numbers row = workspace.rows("out/observations.csv").at(7);
  CHECK(row.at(2) == near(line.intercept + line.slope * t[7], 1e-3));
  CHECK(row.at(3) == within(u[7] - row.at(2), 1e-6));
  CHECK_THAT(workspace.read("out/report.html"),
             mentions("Profiles of the likelihood") && mentions("Correlation of the residuals"));
}

TEST_CASE("a fit of a whole function weighs every reading by its noise", "[solve]") {
  // Readings of u say nothing of a, since q is free to follow them.
  const std::string problem =
      "fields = ['u', 'v', 'q(t)']\ndomain = { t = [0, 10] }\nequations = ['u_t = q', 'v_t = a']\n"
      "conditions = [{ at = 't = 0', hold = 'v = b' }]\nunknowns = { a = 1, b = 1 }";
  Noise noise;
  const Numbers t = times_to(10, 2000);
  const auto deviation = [](double x) { return 0.02 + 0.02 * x; };
  const Numbers sd = each(t, deviation);
  const Numbers u = each(t, [&](double x) { return std::sin(x / 2) + noise(deviation(x)); });
  const Numbers v = each(t, [&](double x) { return 0.2 * x + noise(deviation(x)); });
  const Straight line(t, v, each(sd, [](double s) { return 1 / (s * s); }));
  const Summary summary = fitted(problem, csv_of("t,u,v,sd", {t, u, v, sd}), "noise_column = 'sd'");
  const double error = 1 / std::sqrt(line.spread);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["a"].value == within(line.slope, 0.5 * error));
  CHECK(summary["a"].std_error.value_or(0) == near(error, 0.2));
}

TEST_CASE("noise and experiments that make no sense are refused", "[language]") {
  const auto [more, readings, keys, cause] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"", "t,u\n1,2\n2,0\n", "noise_model = 'lognormal'", "line 3"},
          {"", "t,u\n1,2\n2,-1\n", "noise_model = 'poisson'", "cannot be negative"},
          {"", "t,u\n1,2\n2,<1\n", "noise_model = 'student'", "is a limit"},
          {"", "t,u\n1,2\n2,1\n", "noise_model = 'cauchy'", "lognormal"},
          {"", "t,u\n1,2\n2,1\n", "noise_column = 'sd'", "no column 'sd'"},
          {"", "t,u,sd\n1,2,1\n2,1,0\n", "noise_column = 'sd'", "data.csv:3"},
          {"", "t,u,sd\n1,2,1\n", "noise_column = 'sd'\nnoise = 1", "not both"},
          {"experiments = { by = 'id' }", "t,u\n1,2\n", "", "no column 'id'"},
          {"experiments = { by = 'id', constants = { w = 'w' } }", "id,w,t,u\nA,1,1,2\nA,2,2,2\n",
           "", "earlier row"},
      }));
  CHECK_THROWS_WITH(fitted(constant_level + more, readings, keys), mentions(cause));
}

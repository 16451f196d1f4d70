#include <cmath>

#include "jetpinn/problem_file.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

Formula parse(const std::string& text) {
  Problem problem;
  problem.coordinate("x", 0, 1);
  problem.coordinate("y", 0, 1);
  problem.field("u");
  problem.unknown("k_on", 1);
  const Vocabulary vocabulary{
      {{"two", 2}},
      {{"g",
        "x^2.5*sin(x)/sqrt(1 + x) + atan2(x, 2)*tanh(x) - log(x)*max(x, 0.1) + "
        "asin(x)*erf(x) + acos(x)/erfc(x) + atan(x)*log10(x) + mod(x, 0.25)"},
       {"loop", "1 + loop"}},
      {{"q", {0, {0, 0.5, 1}, {1, 2, 3}}}}};
  return parse_formula({text}, problem, vocabulary);
}

/// The value and the sum of the partials, with every argument at `at`.
std::pair<double, double> evaluate(const std::string& text, double at = 0.3) {
  const Formula formula = parse(text);
  const std::vector<double> arguments(formula.inputs(), at);
  std::vector<double> partials(arguments.size());
  double value = 0;
  formula.evaluate(1, arguments.data(), &value, partials.data());
  return {value, std::accumulate(partials.begin(), partials.end(), 0.0)};
}

constexpr const char* decay_file = R"(fields = ["u"]
equations = ["u_t = -k*u"]
[domain]
t = [0, 1]
[constants]
k = 2
[[conditions]]
at = "t = 0"
hold = ["u = 1"]
)";

ProblemFile edited(const std::string& from, const std::string& to) {
  std::string text = decay_file;
  return read_problem_file(
      Workspace().write("p.toml", text.replace(text.find(from), from.size(), to)));
}

}  // namespace

TEST_CASE("expressions follow the usual precedence", "[language]") {
  const auto [text, value] =
      GENERATE(table<std::string, double>({{"1 + 2*3 - 4/8", 6.5},
                                           {"-two^2", -4},
                                           {"2^3^2", 512},
                                           {"2**-1", 0.5},
                                           {"8/4/2", 1},
                                           {"1 - 2 - 3", -4},
                                           {"min(x, 1) + max(x, 1)", 1.3},
                                           {"cos(pi)*abs(-1.5e1)", -15},
                                           {"(u - 1)^3", -0.343},
                                           {"u^-2*k_on", 1 / 0.3},
                                           {"q", 1.6},
                                           {"q_x", 2},
                                           {"step(0) + step(-x) + sign(-x) + floor(-x)", -1},
                                           {"mod(-x, 1)", 0.7},
                                           {"log10(100) + erf(x) + erfc(x)", 3},
                                           {"asin(x) + acos(x) - 2*atan(1)", 0},
                                           {"delta(x - 1)", 0},
                                           {"x - (u - k_on) - u_xx", 0}}));
  CAPTURE(text);
  CHECK(evaluate(text).first == within(value, 1e-13));
}

TEST_CASE("partials and symbolic derivatives match finite differences", "[language]") {
  const std::string wide =
      "u*u_x/u_y + exp(u_xx)*tan(u_xy) + sinh(u_yy)*cosh(u_xxx) + u_xxy^k_on + sqrt(u_xyy) + "
      "u_yyy*u_xxxx*u_xxxy*u_yyyy";
  const auto slope = [](const std::string& text) {
    return (evaluate(text, 0.3 + 1e-6).first - evaluate(text, 0.3 - 1e-6).first) / 2e-6;
  };
  REQUIRE(parse(wide).inputs() > 12);
  CHECK(evaluate(wide).second == near(slope(wide), 1e-8));
  CHECK(evaluate("g_x").first == near(slope("g"), 1e-8));
  CHECK(evaluate("g_xx").first == near(slope("g_x"), 1e-8));
}

TEST_CASE("sums of derivatives become one channel", "[language]") {
  for (const char* text :
       {"u_xx + u_yy", "two*u_xx - 3*u_yy", "(u_yy + u_xx)/two", "u_xxxx + 2*u_xxyy + u_yyyy"}) {
    CHECK(parse(text).inputs() == 1);
  }
  CHECK(parse("k_on*u_xx + u_x + u_yy*k_on").inputs() == 3);
  CHECK(parse("k_on*u_xx + u_yy").inputs() == 3);
  CHECK(parse("two*u_xx - 3*u_yy").arguments()[0].derivative[1].weight == -1.5);
}

TEST_CASE("a bad expression says what is wrong", "[language]") {
  const auto [text, message] = GENERATE(
      table<std::string, std::string>({{"2u", "write products with *"},
                                       {"u'", "u_x"},
                                       {"sin(x", "expected ')'"},
                                       {"sqr(x)", "did you mean 'sqrt'"},
                                       {"k_of", "did you mean 'k_on'"},
                                       {"u_t", "'t' is not a coordinate"},
                                       {"u_xxxxx", "order four"},
                                       {"1/0", "not a finite number"},
                                       {"loop", "uses itself"},
                                       {"delta(u)", "coordinates and unknowns"},
                                       {"inside(pipe)", "not a shape"},
                                       {"", "expected a number"},
                                       {std::string(100000, '('), "nested more than 200"}}));
  CHECK_THROWS_WITH(parse(text), mentions(message));
}

TEST_CASE("a bad problem file names its line and the mend", "[language]") {
  CHECK_THROWS_WITH(edited("equations", "equatoins"),
                    mentions("p.toml:2: unknown key 'equatoins'; did you mean 'equations'?"));
  CHECK_THROWS_WITH(edited("-k*u", "-K*u"), mentions("p.toml:2:") && mentions("did you mean 'k'?"));
  CHECK_THROWS_WITH(edited("t = 0\"", "t = 2\""),
                    mentions("p.toml:8:") && mentions("selects no point"));
  CHECK_THROWS_WITH(edited("[0, 1]", "[1, 0]"), mentions("p.toml:4:"));
  CHECK_THROWS_WITH(edited("k = 2", "u = 2"), mentions("already declared on line 6"));
  CHECK_THROWS_WITH(edited("k = 2", "k = 2\nu_t = 1"),
                    mentions("hide a derivative of the field u"));
  const auto event = [](const std::string& keys) {
    return edited("k = 2", "k = 2\n[[events]]\n" + keys);
  };
  CHECK_THROWS_WITH(event("at = 't = 2'\nset = { u = 1 }"), mentions("outside the domain"));
  CHECK_THROWS_WITH(event("at = 't = 0.5'\nset = { u_t = 1 }"), mentions("that the equations fix"));
  CHECK_THROWS_WITH(event("at = 't = 0.5'\nset = { k = 1 }"), mentions("p.toml:9: 'k' is neither"));
  CHECK_THROWS_WITH(edited("k = 2", "k = "), mentions("p.toml:6:"));
  CHECK_THROWS_WITH(edited("u = 1", "u"), mentions("p.toml:9:") && mentions("exactly one '='"));
  CHECK_THROWS_WITH(edited("k = 2", "k = 2\n[network]\nhidden = [100000]"),
                    mentions("p.toml:7:") && mentions("4096"));
  CHECK_THROWS_WITH(edited("k = 2", "k = 2\n[[data]]\nfile = \"none.csv\""),
                    mentions("p.toml:8: cannot find"));
}

TEST_CASE("checking points out missing and surplus conditions, and unused names", "[language]") {
  CHECK(edited("k = 2", "k = 2").warnings.empty());
  CHECK_THAT(edited("u_t", "u_tt").warnings.at(0), mentions("missing along t"));
  CHECK_THAT(edited("\"u = 1\"", "\"u = 1\", \"u_t = 0\"").warnings.at(0),
             mentions("surplus along t"));
  CHECK_THAT(edited("k = 2", "k = 2\nspare = 1").warnings.at(0),
             mentions("p.toml:7: 'spare' is declared but unused"));
}

// The device's kernels against the tiled ones: on a GPU in a CUDA build, and else on the host.

#include <atomic>
#include <chrono>
#include <ranges>
#include <thread>

#include "jetpinn/jetpinn.hpp"
#include "optimize/normal_equations.hpp"
#include "parallel/context.hpp"
#include "predict_through_views.hpp"
#include "tangle.hpp"
#include "testing.hpp"
#include "training/architecture.hpp"
#include "training/training.hpp"

using namespace jetpinn;

namespace {

void require_close(const std::vector<double>& found, const std::vector<double>& expected,
                   double relative) {
  REQUIRE(found.size() == expected.size());
  const double distance = relative * largest(expected);
  for (std::size_t i = 0; i < found.size(); ++i) REQUIRE(found[i] == within(expected[i], distance));
}

void check_gradient(const Problem& problem, Options options) {
  options.placement.device = Device::host;
  TrainingLoss tiled(problem, options);
  options.placement.device = Device::accelerator;
  TrainingLoss teams(problem, options);
  const double tolerance = options.precision == Precision::float32 ? 2e-4 : 1e-11;
  std::vector<double> at = tiled.initial_parameters();
  for (int repeat = 0; repeat < 2; ++repeat) {
    at = jostled(at);
    std::vector<double> expected;
    std::vector<double> found;
    CHECK(teams.evaluate(at, found) == near(tiled.evaluate(at, expected), tolerance));
    require_close(found, expected, tolerance);
  }
}

Problem decay(double end) {
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, end);
  const Field u = problem.field("u");
  const Unknown k = problem.unknown("k", 3, positive);
  problem.equation("decay",
                   formula([](auto du, auto c, auto v) { return du + c * v; }, u.d(t), k, u));
  problem.condition("start", at(t, 0), u, {1});
  problem.observe("seen", u,
                  {{0.25, 0.5, 1}, {std::exp(-0.5), std::exp(-1), std::exp(-2)}, {1e-3}});
  return problem;
}

}  // namespace

TEST_CASE("the teams' kernels give the tiled loss and gradient", "[device][kernels]") {
  // Many points make several batches. They go without scaling's singular features, since some would
  // lie so near a corner that one rounding moves them by 1e-10.
  const int points = GENERATE(53, 6001);
  Options options = options_for(GradientMode::adjoint, GENERATE(Activation::tanh, Activation::sin),
                                points == 53, GENERATE(Precision::float32, Precision::float64));
  options.networks.front().hidden.front() = GENERATE(37, 150);
  options.points = points;
  check_gradient(tangle(), options);
}

TEST_CASE("every unrolled rule gives the tiled gradient, in a batch with the others",
          "[device][kernels]") {
  Problem problem;
  const Coordinate x = problem.coordinate("x", 0, 1);
  const Coordinate y = problem.coordinate("y", 0, 1);
  const Coordinate z = problem.coordinate("z", 0, 1);
  const Field u = problem.field("u");
  const std::vector<Formula> formulas{u,
                                      u.d(x),
                                      u.d(x, 2),
                                      u.d(x, 3),
                                      u.d(x, 4),
                                      {u.d(x), u.d(y)},
                                      {u.d(x, 2), u.d(y)},
                                      {u.d(x, 3), u.d(y)},
                                      {u.d(x, 2), u.d(y, 2)},
                                      {u.d(x), u.d(y), u.d(z)},
                                      laplacian(u, {x, y}),
                                      {laplacian(u, {x, y}), u.d(z)},
                                      laplacian(u, {x, y, z}),
                                      u.d(x).d(y),
                                      {u.d(x, 2), u.d(x).d(y), u.d(y, 2)}};
  for (const auto& [i, each] : std::views::enumerate(formulas))
    problem.equation(std::to_string(i), each);
  Options options = options_for(GradientMode::adjoint, GENERATE(Activation::tanh, Activation::sin),
                                false, GENERATE(Precision::float32, Precision::float64));
  options.networks.front().hidden =
      GENERATE(std::vector{1}, std::vector{32, 64}, std::vector{33, 7, 65});
  check_gradient(problem, options);
}

TEST_CASE("a race moves to the device only for the same numbers, sooner", "[device]") {
  const auto winner = [](bool device_is_slow, double on_host, double on_device) {
    parallel::Race race(Device::automatic);
    REQUIRE_FALSE(race.is_due(1e6));
    REQUIRE(race.is_due(1e12));
    race.run(
        [&](bool device) {
          if (device == device_is_slow) std::this_thread::sleep_for(std::chrono::milliseconds(50));
          return std::vector{1.0, device ? on_device : on_host};
        },
        1e-9);
    CHECK(race.is_due(1e12) == std::isnan(on_host));
    return race.on_device();
  };
  CHECK(winner(false, 2, 2 + 1e-12));
  CHECK_FALSE(winner(true, 2, 2));
  CHECK_FALSE(winner(false, 2, 2 + 1e-6));
  CHECK_FALSE(winner(false, 2, NAN));
  CHECK_FALSE(winner(false, NAN, NAN));
}

TEST_CASE("jets with no unrolled rule still agree", "[device][kernels]") {
  Problem problem;
  for (const char* name : {"x", "y", "z", "t"}) problem.coordinate(name, 0, 1);
  const Field u = problem.field("u");
  std::vector<Formula> partials;
  for (int code = 0; code < 256; code += 5) {
    partials.emplace_back(u.d({code % 4}).d({code / 4 % 4}).d({code / 16 % 4}).d({code / 64}));
  }
  problem.equation("many", Formula(partials));
  Options options = options_for(GradientMode::adjoint, Activation::tanh, false);
  options.networks = {{{64, 5}, Activation::tanh, Activation::sigmoid}};
  check_gradient(problem, options);
}

TEST_CASE("the device's Jacobian rows, Gram matrix and factor give the tiled step",
          "[device][kernels]") {
  const Problem statement = tangle();
  Options options = options_for(GradientMode::adjoint, Activation::tanh, true);
  options.networks = {{{GENERATE(9, 66), 3}}};
  const loss::Model model =
      training::initial_model(statement, options, problem::starts(statement), 0, 0);
  const std::vector<double> at = jostled(model.parameters);
  const auto terms = training::scaled_terms(statement, model, {GENERATE(53, 9001)});
  const auto step_on = [&](Device device) {
    const parallel::Context context{{device}};
    const parallel::Scope scope(context);
    loss::Loss loss(model, statement.domain, terms);
    optimize::NormalEquations equations(loss, loss.size() - 1);
    equations.linearize(at.data(), optimize::NormalEquations::Form::columns);
    REQUIRE_FALSE(equations.factor(-equations.trace()));
    REQUIRE(equations.factor(1e-6 * equations.trace()));
    Vector rows(loss.rows());
    loss.residuals(at.data(), rows.data());
    const Vector change = equations.jacobian().times(equations.step(rows));
    return std::vector<double>(change.begin(), change.end());
  };
  require_close(step_on(Device::accelerator), step_on(Device::host), 1e-8);
}

TEST_CASE("a whole solve runs on the device's kernels", "[device]") {
  Options options;
  options.placement.device = Device::accelerator;
  const Summary summary = solve(decay(1), options);
  CHECK(summary.verdict == Verdict::converged);
  CHECK(summary["k"].value == near(2, 1e-4));
  options.gradient = GradientMode::forward;
  CHECK_THROWS_WITH(solve(decay(1), options), mentions("only on the host"));
  options = {};
  options.placement.host_space = 3;
  CHECK_THROWS_WITH(solve(decay(1), options), mentions("DefaultHostExecutionSpace"));
}

TEST_CASE("an evaluation that throws leaves nothing behind for the next", "[device][kernels]") {
  std::atomic<bool> failing = false;
  Problem problem;
  const Coordinate x = problem.coordinate("x", 0, 1);
  const auto fragile = [&](auto u, double at) {
    if (failing && at > 0.99) throw std::runtime_error("too far");
    return u;
  };
  problem.equation("fragile", formula(fragile, problem.field("u").d(x, 4), x));
  Options options = options_for(GradientMode::adjoint, Activation::tanh, false);
  options.points = 40'000;
  options.layout = Layout::grid;
  options.placement.device = Device::accelerator;
  TrainingLoss loss(problem, options);
  std::vector<double> before;
  std::vector<double> after;
  loss.evaluate(loss.initial_parameters(), before);
  failing = true;
  CHECK_THROWS_WITH(loss.evaluate(loss.initial_parameters(), after), mentions("too far"));
  failing = false;
  loss.evaluate(loss.initial_parameters(), after);
  CHECK(after == before);
}

TEST_CASE("Views and handles give what the solution gives, and NaN outside", "[device][kernels]") {
  const TrainingLoss loss(tangle(), options_for(GradientMode::adjoint, Activation::tanh, true));
  const Solution solution = loss.solution(jostled(loss.initial_parameters()));
  const Coordinate x{0};
  const Coordinate y{1};
  const std::vector<Field> quantities{Field{2}.d(x), Field{0}.d(x, 2).d(y), laplacian({1}, {x, y}),
                                      Field{1}, Field{1}};
  const Points points = sample(solution.declarations().domain, {}, 1001, Layout::random);
  const std::vector<double> expected = solution.evaluate(
      Formula(std::vector<Formula>(quantities.begin(), quantities.end())), points);
  for (const auto& found : predict_through_views(solution, quantities, points)) {
    require_close(found, expected, 1e-12);
  }
  for (const auto& found : predict_through_views(solution, quantities, {2, {2.1, 0}})) {
    CHECK(std::all_of(found.begin(), found.end(), [](double v) { return std::isnan(v); }));
  }
  CHECK_THROWS_WITH(predict_through_views(solution, {Field{3}}, points),
                    mentions("another problem"));
}

TEST_CASE("Views and handles follow a solution through its windows", "[device]") {
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, 60);
  const Field u = problem.field("u");
  problem.equation("spring", formula([](auto a, auto b) { return a + b; }, u.d(t, 2), u));
  problem.condition("start", at(t, 0), {u, u.d(t)}, {0, 1});
  const std::vector<double> times = evenly_spaced(0, 60, 97);
  std::vector<double> cosines = times;
  for (double& time : cosines) time = std::cos(time);
  for (const auto& found : predict_through_views(solve(problem).solution, {u.d(t)}, times)) {
    require_close(found, cosines, 1e-5);
  }
}

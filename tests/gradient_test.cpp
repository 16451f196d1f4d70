#include <malloc.h>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "jetpinn/jetpinn.hpp"
#include "optimize/jacobian.hpp"
#include "problem/architecture.hpp"
#include "problem/loss.hpp"
#include "solve/training.hpp"
#include "testing.hpp"

using namespace jetpinn;

namespace {

/// Two networks, mixed and summed derivatives, every kind of unknown and every kind of term.
Problem tangle() {
  Problem problem;
  const Coordinate x = problem.coordinate("x", 0, 2);
  const Coordinate y = problem.coordinate("y", -1, 1);
  const Shape hole = disk(x, y, {1, 0}, 0.2);
  problem.domain.shape = Shape() - hole;
  const Field u = problem.field("u");
  const Field v = problem.field("v", {{}, true});
  const Field k = problem.field("k", {{x}});
  const Unknown a = problem.unknown("a", -0.7);
  const Unknown b = problem.unknown("b", 0.3, positive);
  const Unknown c = problem.unknown("c", 2, {1, 5});
  const auto residual = [](auto p, auto q, auto r, auto mixed, auto lap, auto slope, auto level,
                           auto coefficient, double at) {
    return std::array{q * mixed + p * sin(level) + at, coefficient * lap - r * slope * level};
  };
  problem.equation("tangle", formula(residual, a, b, c, u.d(x, 2).d(y, 2), laplacian(v, {x, y}),
                                     k.d(x), u, k, x));
  problem.condition("flux", boundary(hole), normal_derivative(u, {x, y}), {0.5});
  problem.condition("left", at(x, 0), {u, v}, {1, 2});
  problem.condition("top", at(y, 1), u, {3});
  problem.observe("seen", {u, v}, {Points(2, {0.5, 0.5, 1.5, -0.2}), {0.1, NAN, 0.4, 1.1}});
  priors::integral(problem, u, 2);
  priors::symmetric(problem, u, {y, 0});
  priors::bounded(problem, k, {5, 6});
  return problem;
}

Options options_for(GradientMode mode, Activation activation, bool scale,
                    Precision precision = Precision::float64) {
  Options options;
  options.scale = scale;
  options.gradient = mode;
  options.precision = precision;
  options.points = 53;
  options.networks = {{{37, 6, 9}, activation}};
  return options;
}

std::vector<double> jostled(std::vector<double> parameters) {
  std::mt19937_64 random(1);
  for (double& parameter : parameters) parameter += std::normal_distribution(0.0, 0.05)(random);
  return parameters;
}

double largest(const std::vector<double>& values) {
  return std::abs(*std::max_element(values.begin(), values.end(),
                                    [](double a, double b) { return std::abs(a) < std::abs(b); }));
}

}  // namespace

TEST_CASE("both gradient modes agree with each other and with finite differences", "[gradient]") {
  const Activation activation = GENERATE(Activation::tanh, Activation::sin);
  const bool scale = GENERATE(false, true);
  TrainingLoss adjoint(tangle(), options_for(GradientMode::adjoint, activation, scale));
  TrainingLoss forward(tangle(), options_for(GradientMode::forward, activation, scale));
  const std::vector<double> at = jostled(adjoint.initial_parameters());
  std::vector<double> gradient;
  std::vector<double> other;
  CHECK(adjoint.evaluate(at, gradient) == near(forward.evaluate(at, other), 1e-13));
  for (std::size_t i = 0; i < at.size(); ++i)
    REQUIRE(gradient[i] == within(other[i], 1e-12 * largest(gradient)));

  for (std::size_t i = 0; i < at.size(); i += i + 30 < at.size() ? 7 : 1) {
    constexpr double h = 1e-6;
    std::vector<double> moved = at;
    moved[i] += h;
    const double ahead = adjoint.evaluate(moved, other);
    moved[i] -= 2 * h;
    REQUIRE(gradient[i] ==
            within((ahead - adjoint.evaluate(moved, other)) / (2 * h), 1e-7 * largest(gradient)));
  }
}

TEST_CASE("float32 follows float64", "[gradient]") {
  const GradientMode mode = GENERATE(GradientMode::adjoint, GradientMode::forward);
  TrainingLoss exact(tangle(), options_for(GradientMode::adjoint, Activation::tanh, false));
  TrainingLoss single(tangle(), options_for(mode, Activation::tanh, false, Precision::float32));
  const std::vector<double> at = jostled(exact.initial_parameters());
  std::vector<double> expected;
  std::vector<double> gradient;
  CHECK(single.evaluate(at, gradient) == near(exact.evaluate(at, expected), 1e-5));
  for (std::size_t i = 0; i < at.size(); ++i)
    REQUIRE(gradient[i] == within(expected[i], 1e-4 * largest(expected)));
}

TEST_CASE("Jacobian rows give the change of the residuals, whole or in blocks", "[gradient]") {
  const Problem statement = tangle();
  Options options = options_for(GradientMode::adjoint, Activation::tanh, true);
  options.points = GENERATE(53, 3001);
  problem::Model model =
      solver::initial_model(statement, options, problem::starts(statement), 0, 0);
  problem::Loss loss(model, statement.domain,
                     problem::scaled_terms(statement, model, {options.points}));
  const std::vector<double> at = jostled(model.parameters);
  optimize::Jacobian jacobian(loss);
  jacobian.move_to(at.data());
  CHECK(jacobian.is_whole() == (options.points == 53));

  const optimize::Vector direction = optimize::Vector::LinSpaced(loss.size(), 0, 900).array().sin();
  const auto residuals = [&](double step) {
    const optimize::Vector moved =
        Eigen::Map<const optimize::Vector>(at.data(), loss.size()) + step * direction;
    optimize::Vector rows(loss.rows());
    loss.residuals(moved.data(), rows.data());
    return rows;
  };
  const optimize::Vector change = jacobian.times(direction);
  CHECK((change - (residuals(1e-6) - residuals(-1e-6)) / 2e-6).norm() < 1e-7 * change.norm());
  const optimize::Vector pulled = jacobian.transposed_times(change, loss.size());
  CHECK(pulled.dot(direction) == near(change.squaredNorm(), 1e-11));
}

TEST_CASE("an evaluation repeats bit for bit, in memory that does not depend on the points",
          "[gradient]") {
  const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  std::vector<std::size_t> taken;
  for (const int points : {2000, 20000, 200000}) {
    Problem problem;
    const Coordinate x = problem.coordinate("x", 0, 1);
    problem.equation("beam", problem.field("y").d(x, 4));
    Options options = options_for(GradientMode::adjoint, Activation::tanh, false);
    options.points = points;
    TrainingLoss loss(problem, options);
    std::vector<double> first(loss.initial_parameters().size());
    std::vector<double> second = first;
    const std::size_t before = heap();
    const double value = loss.evaluate(loss.initial_parameters(), first);
    taken.push_back(heap() - before);
    CHECK(loss.evaluate(loss.initial_parameters(), second) == value);
    CHECK(first == second);
  }
  CHECK(taken[2] <= std::max(taken[0], taken[1]) * 2 + 4096);
}

#include <malloc.h>
#include <cmath>
#include <numeric>

#include "jetpinn/training_loss.hpp"
#include "loss/loss.hpp"
#include "optimize/jacobian.hpp"
#include "tangle.hpp"
#include "testing.hpp"
#include "training/architecture.hpp"
#include "training/training.hpp"

using namespace jetpinn;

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
  loss::Model model = training::initial_model(statement, options, problem::starts(statement), 0, 0);
  loss::Loss loss(model, statement.domain,
                  training::scaled_terms(statement, model, {options.points}));
  const std::vector<double> at = jostled(model.parameters);
  optimize::Jacobian jacobian(loss);
  jacobian.move_to(at.data());
  CHECK(jacobian.is_whole() == (options.points == 53));

  const Vector direction = Vector::LinSpaced(loss.size(), 0, 900).array().sin();
  const auto residuals = [&](double step) {
    const Vector moved = Eigen::Map<const Vector>(at.data(), loss.size()) + step * direction;
    Vector rows(loss.rows());
    loss.residuals(moved.data(), rows.data());
    return rows;
  };
  const Vector change = jacobian.times(direction);
  CHECK((change - (residuals(1e-6) - residuals(-1e-6)) / 2e-6).norm() < 1e-7 * change.norm());
  const Vector pulled = jacobian.transposed_times(change, loss.size());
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

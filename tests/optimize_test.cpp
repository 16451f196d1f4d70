#include <cmath>

#include "linalg/dense.hpp"
#include "optimize/adam.hpp"
#include "optimize/lbfgs.hpp"
#include "optimize/levenberg_marquardt.hpp"
#include "parallel/contention.hpp"
#include "testing.hpp"

using namespace jetpinn;
using namespace jetpinn::optimize;

namespace {

/// Rosenbrock's chain, times `scale`, and undefined where x[0] passes `wall`.
struct Valley final : LeastSquares {
  Index count = 20;
  double scale = 1;
  double wall = HUGE_VAL;
  double lowest = HUGE_VAL;

  [[nodiscard]] Index size() const override { return count; }
  [[nodiscard]] Index rows() const override { return 2 * (count - 1); }
  void residuals(const double* x, double* rows) override {
    for (Index i = 0; i + 1 < count; ++i) {
      *rows++ = x[0] > wall ? NAN : scale * 10 * (x[i + 1] - x[i] * x[i]);
      *rows++ = scale * (1 - x[i]);
    }
  }
  Index jacobian(const double* x, Index /*first*/, Index /*capacity*/, double* out) override {
    Eigen::Map<Matrix> transposed(out, count, rows());
    transposed.setZero();
    for (Index i = 0; i + 1 < count; ++i) {
      transposed(i, 2 * i) = -20 * scale * x[i];
      transposed(i + 1, 2 * i) = 10 * scale;
      transposed(i, 2 * i + 1) = -scale;
    }
    return rows();
  }
  void pull_back(const double* x, const double* weights, double* result) override {
    Matrix transposed(count, rows());
    jacobian(x, 0, rows(), transposed.data());
    Eigen::Map<Vector>(result, count) = transposed * Eigen::Map<const Vector>(weights, rows());
  }
  double evaluate(const double* x, double* gradient) override {
    Vector doubled(rows());
    residuals(x, doubled.data());
    const double loss = doubled.squaredNorm();
    doubled *= 2;
    pull_back(x, doubled.data(), gradient);
    lowest = std::fmin(lowest, loss);
    return loss;
  }
  double loss_at(const Vector& x) { return evaluate(x.data(), Vector(count).data()); }
};

Outcome minimize(int optimizer, Valley& valley, Vector& x, const Monitor& monitor = {}) {
  double damping = first_damping;
  if (optimizer == 0) return adam(valley, {3000, {{valley.count, 0.02}}}, x.data(), monitor);
  if (optimizer == 1) return lbfgs(valley, {}, x.data(), monitor);
  return levenberg_marquardt(valley, {200, valley.count, 0, 0}, x.data(), damping, monitor);
}

}  // namespace

TEST_CASE("L-BFGS and Gauss-Newton reach the minimum, however small the loss", "[optimize]") {
  Valley valley;
  valley.scale = GENERATE(1.0, 1e-12);
  Vector x = Vector::Zero(valley.count);
  const int optimizer = GENERATE(1, 2);
  const Outcome outcome = minimize(optimizer, valley, x);
  CHECK((x.array() - 1).abs().maxCoeff() < 1e-9);
  CHECK(outcome.stop_reason != stop::iterations);
  // Ceres's own default would stop at 50.
  if (optimizer == 1) CHECK(outcome.iterations > 50);
}

TEST_CASE("every optimiser returns its best point when it meets NaN or is stopped", "[optimize]") {
  Valley valley;
  Vector x = Vector::Zero(valley.count);
  const double first = valley.loss_at(x);
  const int optimizer = GENERATE(0, 1, 2);
  Outcome outcome;
  SECTION("a wall") {
    valley.wall = 0.5;
    outcome = minimize(optimizer, valley, x);
    CHECK_FALSE(outcome.stop_reason.empty());
  }
  SECTION("an interruption") {
    outcome = minimize(optimizer, valley, x,
                       [](int iteration, double, const double*) { return iteration < 4; });
    CHECK(outcome.stop_reason == stop::interrupted);
    CHECK(outcome.iterations == 4);
  }
  CHECK(outcome.loss < first);
  CHECK(outcome.loss <= valley.lowest);
  CHECK(valley.loss_at(x) == near(outcome.loss, 1e-13));
}

TEST_CASE("an undefined start is reported and left alone", "[optimize]") {
  Valley valley;
  valley.wall = -1;
  Vector x = Vector::Zero(valley.count);
  CHECK(minimize(GENERATE(0, 1, 2), valley, x).stop_reason == stop::undefined);
  CHECK(x.isZero(0));
}

TEST_CASE("Adam's first step is each group's rate times the schedule", "[optimize]") {
  Valley valley;
  valley.count = 3;
  Vector x = Vector::Constant(3, -1);
  adam(valley, {1, {{1, 0.1}, {3, 0.01}}, [](double) { return 0.5; }}, x.data(), {});
  CHECK(x[0] == near(-0.95, 1e-9));
  CHECK(x[2] == near(-0.995, 1e-9));
}

TEST_CASE("the parallel Gram matrix and its Cholesky factor solve a system", "[optimize]") {
  const Index size = GENERATE(1, 37, 333, 701);
  const Matrix a = Matrix::Random(size, size + 50);
  Matrix gram = Matrix::Zero(size, size);
  linalg::add_outer_product(a, 1.0, gram);
  Matrix single = Matrix::Zero(size, size);
  linalg::add_outer_product<float>(a, 1.0, single);
  CHECK(Matrix((single - gram).triangularView<Eigen::Lower>()).norm() < 1e-6 * gram.norm());
  REQUIRE(linalg::cholesky(gram));
  const Matrix expected = Matrix::Random(size, 3);
  Matrix b = linalg::product(a, linalg::transposed_product(a, expected));
  linalg::solve_factored(gram, b);
  CHECK((b - expected).norm() < 1e-9 * expected.norm());
  Matrix indefinite = -Matrix::Identity(size, size);
  CHECK_FALSE(linalg::cholesky(indefinite));
}

TEST_CASE("threads give way while they lose time, and come back", "[optimize]") {
  using namespace std::chrono_literals;
  parallel::Contention contention;
  parallel::Contention::Clock::time_point now;
  // How long 10,000 jobs of 100 µs take, if a launch of threads takes this long.
  const auto seconds_with = [&](std::chrono::microseconds launch) {
    const auto begin = now;
    for (int job = 0; job < 10'000; ++job) {
      const bool threaded = contention.allows_threads(now);
      if (threaded) contention.record(now, now + launch, 100us);
      now += threaded ? launch : 100us;
    }
    return std::chrono::duration<double>(now - begin).count();
  };
  CHECK(seconds_with(55us) == near(0.55, 1e-9));
  CHECK(seconds_with(4ms) < 1.1);
  seconds_with(55us);
  CHECK(seconds_with(55us) == near(0.55, 1e-9));
}

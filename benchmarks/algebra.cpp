// The parts of Gauss-Newton and L-BFGS. `flops` is a rate.

#include <cmath>

#include "harness.hpp"
#include "linalg/dense.hpp"
#include "loss/loss.hpp"
#include "optimize/lbfgs.hpp"
#include "shapes.hpp"
#include "suites.hpp"
#include "training/training.hpp"

namespace jetpinn::benchmarks {
namespace {

void count_flops(benchmark::State& state, double flops) {
  state.counters["flops"] = {flops, benchmark::Counter::kIsIterationInvariantRate};
}

void time_gemm(benchmark::State& state) {
  constexpr Index size = 1536;
  const Matrix a = Matrix::Random(size, size);
  time(state, [&] { benchmark::DoNotOptimize(linalg::product(a, a)); });
  count_flops(state, 2 * std::pow(size, 3));
}

/// Counts only the lower triangle's work.
void time_gram(benchmark::State& state, Index size) {
  constexpr Index rows = 1536;
  const Matrix block = Matrix::Random(size, rows);
  Matrix gram = Matrix::Zero(size, size);
  time(state, [&] { linalg::add_outer_product(block, 1.0, gram); });
  count_flops(state, static_cast<double>(size * (size + 1) * rows));
}

void time_cholesky(benchmark::State& state, Index size) {
  const Matrix gram = Matrix::Random(size, size) + size * Matrix::Identity(size, size);
  Matrix factor;
  time(state, [&] { linalg::cholesky(factor = gram); });
  count_flops(state, std::pow(size, 3) / 3);
}

void time_jacobian(benchmark::State& state) {
  const StepShape shape{"cylinder", {2, 20, 20, 20, 3}, 512};
  const Problem statement = shape.problem();
  const Options options = shape.options(Precision::float64);
  const loss::Model model = training::initial_model(statement, options, {}, 0, 0);
  loss::Loss loss(model, statement.domain,
                  training::training_terms(statement, model, options, {}, {}));
  Matrix rows(loss.size(), loss.rows());
  time(state, [&] { loss.jacobian(model.parameters.data(), 0, loss.rows(), rows.data()); });
}

/// A badly scaled bowl that costs almost nothing, with as many parameters as the beam's network.
class Bowl final : public optimize::Objective {
 public:
  [[nodiscard]] Index size() const override { return curvatures_.size(); }
  double evaluate(const double* x, double* gradient) override {
    const Eigen::Map<const Eigen::ArrayXd> at(x, size());
    Eigen::Map<Eigen::ArrayXd>(gradient, size()) = 2 * curvatures_ * at;
    return (curvatures_ * at.square()).sum();
  }

 private:
  Eigen::ArrayXd curvatures_ = Eigen::ArrayXd::LinSpaced(3266, -20, 0).exp();
};

void time_lbfgs(benchmark::State& state) {
  Bowl bowl;
  time(state, [&] {
    std::vector<double> x(bowl.size(), 1.0);
    if (optimize::lbfgs(bowl, {1000, 100'000, 50, 0}, x.data(), {}).iterations != 1000) {
      state.SkipWithError("L-BFGS stopped early");
    }
  });
}

}  // namespace

void register_algebra() {
  add("gemm/eigen", time_gemm);
  for (const Index size : {500, 1000, 2500}) {
    add("gram/" + std::to_string(size), [=](auto& state) { time_gram(state, size); });
    add("cholesky/" + std::to_string(size), [=](auto& state) { time_cholesky(state, size); });
  }
  add("jacobian/1536-rows", time_jacobian);
  add("lbfgs/1000-iterations", time_lbfgs);
}

}  // namespace jetpinn::benchmarks

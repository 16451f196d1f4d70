// One loss and full gradient through the public API, on the peers' weights, points and residuals.

#include <Eigen/Core>

#include "harness.hpp"
#include "jetpinn/training_loss.hpp"
#include "shapes.hpp"
#include "suites.hpp"

namespace jetpinn::benchmarks {
namespace {

/// How far the gradient is from the host's in float64, relative to its norm.
double gradient_error(const StepShape& shape, const Options& options) {
  const auto gradient_with = [&](const Options& own) {
    std::vector<double> gradient;
    TrainingLoss(shape.problem(), own).evaluate(peer_weights(shape.layers), gradient);
    return Eigen::VectorXd::Map(gradient.data(), std::ssize(gradient)).eval();
  };
  const Eigen::VectorXd exact = gradient_with(shape.options(Precision::float64));
  return (gradient_with(options) - exact).norm() / exact.norm();
}

void add_error(const std::string& name, const StepShape& shape, const Options& options) {
  add(name, [=](benchmark::State& state) {
    while (state.KeepRunning()) state.counters["error"] = gradient_error(shape, options);
  });
}

void add_step(const std::string& name, const StepShape& shape, const Options& options) {
  add(name, [=](benchmark::State& state) {
    TrainingLoss loss(shape.problem(), options);
    const std::vector<double> weights = peer_weights(shape.layers);
    std::vector<double> gradient;
    double value = 0;
    time(state, [&] { value = loss.evaluate(weights, gradient); });
    state.counters["loss"] = value;
  });
}

}  // namespace

void register_steps() {
  for (const StepShape& shape : step_shapes()) {
    for (const auto& [precision, label] : precisions) {
      const std::string name = "/" + shape.name + "/" + label;
      Options options = shape.options(precision);
      add_step("step" + name, shape, options);
      if (has_cuda()) {
        add_error("error/host" + name, shape, options);
        options.placement.device = Device::accelerator;
        add_step("cuda" + name, shape, options);
        add_error("error/cuda" + name, shape, options);
      }
      options = shape.options(precision);
      options.gradient = GradientMode::forward;
      if (shape.points <= 200) add_step("forward-mode" + name, shape, options);
    }
  }
  for (const int points : {10'000, 100'000, 1'000'000}) {
    const StepShape shape{"plate", {2, 32, 32, 32, 32, 1}, points};
    add_step("points/" + std::to_string(points), shape, shape.options(Precision::float32));
  }
}

}  // namespace jetpinn::benchmarks

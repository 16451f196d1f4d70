// One loss and full gradient through the public API, on the peers' weights, points and residuals.

#include <benchmark/benchmark.h>

#include "jetpinn/training_loss.hpp"
#include "shapes.hpp"
#include "suites.hpp"

namespace jetpinn::benchmarks {
namespace {

void time_step(benchmark::State& state, const StepShape& shape, Precision precision,
               GradientMode mode) {
  TrainingLoss loss(shape.problem(), shape.options(precision, mode));
  const std::vector<double> weights = peer_weights(shape.layers);
  std::vector<double> gradient;
  double value = loss.evaluate(weights, gradient);
  while (state.KeepRunning()) value = loss.evaluate(weights, gradient);
  state.counters["loss"] = value;
}

}  // namespace

void register_steps() {
  for (const StepShape& shape : step_shapes()) {
    for (const auto& [precision, label] : precisions) {
      add("step/" + shape.name + "/" + label, [=, chosen = precision](benchmark::State& state) {
        time_step(state, shape, chosen, GradientMode::adjoint);
      });
      if (shape.points > 200) continue;
      add("forward-mode/" + shape.name + "/" + label,
          [=, chosen = precision](benchmark::State& state) {
            time_step(state, shape, chosen, GradientMode::forward);
          });
    }
  }
}

}  // namespace jetpinn::benchmarks

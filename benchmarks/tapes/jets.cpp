#include <memory>
#include <numeric>

#include "../shapes.hpp"
#include "jetpinn/training_loss.hpp"
#include "task.hpp"

namespace jetpinn::benchmarks {
namespace {

Evaluator with_mode(const Task& task, GradientMode mode) {
  Field sum = Field{0}.d({0}, task.order);
  for (int axis = 1; axis < task.inputs; ++axis) sum = sum + Field{0}.d({axis}, task.order);
  const Points points = peer_points(task.inputs, task.points);
  Problem problem = declarations(task.layers());
  problem.equation("sum", sum).region = at(points);
  Options options = StepShape{"", task.layers()}.options(Precision::float64);
  options.gradient = mode;
  const auto loss = std::make_shared<TrainingLoss>(problem, options);
  const std::vector<double> weights = task.weights();
  if (task.with_gradient) {
    return [=](std::vector<double>& gradient) { return loss->evaluate(weights, gradient); };
  }
  return [=, solution = loss->solution(weights)](std::vector<double>& /*gradient*/) {
    const std::vector<double> values = solution.evaluate(sum, points);
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / task.points;
  };
}

}  // namespace

std::vector<double> Task::weights() const {
  return peer_weights(layers());
}

std::vector<double> Task::coordinates() const {
  return peer_points(inputs, points).coordinates;
}

Evaluator with_jets(const Task& task) {
  return with_mode(task, GradientMode::adjoint);
}

Evaluator with_forward_jets(const Task& task) {
  return with_mode(task, GradientMode::forward);
}

}  // namespace jetpinn::benchmarks

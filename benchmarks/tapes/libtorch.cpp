// Nested reverse mode on all points at once, as the PyTorch labs do it.

#include <ATen/core/Tensor.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones_like.h>
#include <torch/csrc/autograd/autograd.h>

#include "task.hpp"

namespace jetpinn::benchmarks {
namespace {

at::Tensor variable(double* numbers, at::IntArrayRef shape) {
  return at::from_blob(numbers, shape, at::TensorOptions(at::kDouble))
      .clone()
      .set_requires_grad(true);
}

at::Tensor slopes(const at::Tensor& y, const at::Tensor& x, bool differentiable) {
  return torch::autograd::grad({y}, {x}, {at::ones_like(y)}, true, differentiable)[0];
}

at::Tensor loss_of(const Task& task, const at::Tensor& x, const std::vector<at::Tensor>& weights) {
  at::Tensor u = x;
  for (std::size_t k = 0; k < weights.size(); k += 2) {
    u = at::addmm(weights[k + 1], k == 0 ? u : u.tanh(), weights[k]);
  }
  const at::Tensor first = slopes(u, x, task.with_gradient || task.order > 1);
  at::Tensor sum;
  for (int axis = 0; axis < task.inputs; ++axis) {
    at::Tensor part = first.select(1, axis);
    for (int k = 2; k <= task.order; ++k) {
      part = slopes(part, x, task.with_gradient || k < task.order).select(1, axis);
    }
    sum = axis == 0 ? part : sum.add(part);
  }
  return sum.square().mean();
}

}  // namespace

Evaluator with_libtorch(const Task& task) {
  const std::vector<int> layers = task.layers();
  std::vector<double> flat = task.weights();
  std::vector<at::Tensor> weights;
  double* next = flat.data();
  for (std::size_t l = 1; l < layers.size(); ++l) {
    weights.push_back(variable(next, {layers[l - 1], layers[l]}));
    next += weights.back().numel();
    weights.push_back(variable(next, {layers[l]}));
    next += weights.back().numel();
  }
  for (at::Tensor& weight : weights) weight.set_requires_grad(task.with_gradient);
  const at::Tensor x = variable(task.coordinates().data(), {task.points, task.inputs});
  return [=](std::vector<double>& gradient) {
    const at::Tensor loss = loss_of(task, x, weights);
    gradient.clear();
    if (task.with_gradient) {
      const std::vector<at::Tensor> parts =
          torch::autograd::grad({loss}, weights, {}, false, false, true);
      for (std::size_t k = 0; k < parts.size(); ++k) {
        const at::Tensor part = parts[k].defined() ? parts[k].contiguous() : weights[k].mul(0);
        gradient.insert(gradient.end(), part.data_ptr<double>(),
                        part.data_ptr<double>() + part.numel());
      }
    }
    return loss.item<double>();
  };
}

}  // namespace jetpinn::benchmarks

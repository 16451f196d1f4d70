#pragma once

#include <functional>
#include <vector>

namespace jetpinn::benchmarks {

/// The mean square of Σ ∂ᵏu/∂xᵢᵏ over the inputs i, for a tanh network with four hidden layers and
/// the peers' weights and points, in float64.
struct Task {
  int order = 4;
  int width = 32;
  int points = 25;
  int inputs = 1;
  bool with_gradient = true;

  [[nodiscard]] std::vector<int> layers() const { return {inputs, width, width, width, width, 1}; }
  [[nodiscard]] std::vector<double> weights() const;
  [[nodiscard]] std::vector<double> coordinates() const;
};

/// Returns the loss and, if the task asks, overwrites its gradient with respect to the weights.
using Evaluator = std::function<double(std::vector<double>& gradient)>;

Evaluator with_jets(const Task& task);
Evaluator with_forward_jets(const Task& task);
Evaluator with_adolc(const Task& task);
Evaluator with_libtorch(const Task& task);

}  // namespace jetpinn::benchmarks

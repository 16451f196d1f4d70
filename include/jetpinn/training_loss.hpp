#pragma once

#include <memory>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "jetpinn/solution.hpp"

namespace jetpinn {

/// The composite loss as a function of the parameters, for an optimiser of your own.
///
/// The parameters are each network's layers in turn, as weights[inputs][outputs] and then biases,
/// and last the unknowns: bounded ones as logarithms or logits.
class TrainingLoss {
 public:
  /// `Precision::mixed` means float64 here.
  TrainingLoss(const Problem& problem, const Options& options);
  ~TrainingLoss();
  TrainingLoss(TrainingLoss&& other) noexcept;
  TrainingLoss& operator=(TrainingLoss&& other) noexcept;

  [[nodiscard]] const std::vector<double>& initial_parameters() const;
  /// Returns the loss, and overwrites the gradient, which has the parameters' size.
  double evaluate(const std::vector<double>& parameters, std::vector<double>& gradient);
  /// The fields for these parameters, without error bars.
  [[nodiscard]] Solution solution(const std::vector<double>& parameters) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jetpinn

#pragma once

#include <string>

#include "forward/record.hpp"
#include "jetpinn/error.hpp"
#include "loss/loss.hpp"
#include "network/tile_pass.hpp"
#include "optimize/levenberg_marquardt.hpp"

namespace jetpinn::training {

/// The loss is no number at these starting values. Others may do.
class UndefinedStart : public InputError {
 public:
  using InputError::InputError;
};

/// Runs optimisers on a model as the options say, and tells the record what they did.
class Optimizers {
 public:
  Optimizers(const Problem& problem, const Options& options, forward::Record& record)
      : problem_(problem), options_(options), record_(record) {}

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] forward::Record& record() const { return record_; }
  [[nodiscard]] network::KernelOptions kernels(Optimizer optimizer) const;

  /// `objective` is `loss`, or a wrapper of it.
  optimize::Outcome adam(optimize::Objective& objective, loss::Loss& loss, loss::Model& model,
                         int iterations);
  optimize::Outcome lbfgs(loss::Loss& loss, loss::Model& model, int iterations);
  /// With `yields`, it ends early where the time limit is near, so that the caller can judge it.
  optimize::Outcome gauss_newton(loss::Loss& loss, loss::Model& model,
                                 const optimize::MarquardtSettings& settings, double& damping,
                                 bool yields = false);

  /// Empty if Gauss-Newton fits in the memory limit, and otherwise the reason why it does not.
  [[nodiscard]] std::string too_large(Index rows, Index columns) const;

 private:
  optimize::Monitor monitor(Optimizer optimizer, const loss::Model& model);
  optimize::Outcome recorded(Optimizer optimizer, optimize::Outcome outcome, loss::Loss& loss,
                             const loss::Model& model);

  const Problem& problem_;
  const Options& options_;
  forward::Record& record_;
  bool has_begun_ = false;
};

}  // namespace jetpinn::training

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/summary.hpp"
#include "network/tile_pass.hpp"
#include "optimize/levenberg_marquardt.hpp"
#include "problem/loss.hpp"

namespace jetpinn::solver {

/// Runs optimisers for one call of `solve`, and keeps the record of what they did.
class Session {
 public:
  Session(const Problem& problem, Options chosen)
      : options(std::move(chosen)), problem_(problem), iterations_(options.resumed_iterations) {}

  [[nodiscard]] network::KernelOptions kernels(Optimizer optimizer) const;
  [[nodiscard]] int iterations() const { return iterations_; }
  /// A seed that no earlier call has given.
  std::uint64_t next_seed() { return options.seed + 0x9E3779B97F4A7C15ULL * seeds_drawn_++; }

  /// `objective` is `loss`, or a wrapper of it.
  optimize::Outcome adam(optimize::Objective& objective, problem::Loss& loss, problem::Model& model,
                         int iterations);
  optimize::Outcome lbfgs(problem::Loss& loss, problem::Model& model, int iterations);
  optimize::Outcome gauss_newton(problem::Loss& loss, problem::Model& model,
                                 const optimize::MarquardtSettings& settings, double& damping);
  /// Empty if Gauss-Newton fits in the memory limit, and otherwise the reason why it does not.
  [[nodiscard]] std::string too_large(optimize::Index rows, optimize::Index columns) const;

  Options options;
  /// The model to go on from, until it has been taken.
  std::optional<problem::Model> resumed;
  std::vector<StageReport> stages;
  std::vector<Progress> history;
  bool interrupted = false;
  /// Gauss-Newton's multiply-adds so far. Budgets count these, so that results do not depend on
  /// speed.
  double work = 0;

 private:
  optimize::Monitor monitor(Optimizer optimizer, const problem::Model& model);
  optimize::Outcome record(Optimizer optimizer, optimize::Outcome outcome, problem::Loss& loss,
                           const problem::Model& model);

  const Problem& problem_;
  int iterations_;
  std::uint64_t seeds_drawn_ = 0;
  int history_stride_ = 1;
};

}  // namespace jetpinn::solver

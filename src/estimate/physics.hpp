#pragma once

#include <memory>
#include <vector>

#include "forward/record.hpp"
#include "forward/solver.hpp"

namespace jetpinn::estimate {

/// A problem with a way to solve it at any unknowns: all that the search and the profiles know of
/// a method.
class Physics {
 public:
  /// The solver's goals.
  struct Goals {
    /// Enough to tell optima apart.
    double search = 0;
    /// The answer's: where the noise hides the error of the search's solves, and elsewhere.
    double noisy_answer = 0;
    double answer = 0;
  };

  struct Start {
    std::vector<double> unknowns;
    /// If set, fields to begin from.
    std::shared_ptr<const forward::Approximation> guess{};
    /// If set, the best fields so far. A solve that takes far more work than those is given up.
    const forward::Approximation* rival = nullptr;
  };

  Physics(const Problem& statement, Goals solver_goals, double work_budget)
      : problem(statement), goals(solver_goals), budget(work_budget) {}
  virtual ~Physics() = default;

  [[nodiscard]] virtual std::unique_ptr<forward::Solver> solver(const Start& start,
                                                                forward::Record& record) const = 0;
  /// One that is to be moved on from an earlier result.
  [[nodiscard]] virtual std::unique_ptr<forward::Solver> solver(forward::Record& record) const = 0;
  /// One at the unknowns to which an all-at-once fit leads from the start, which it updates. Null
  /// if the method or the problem has no such fit.
  [[nodiscard]] virtual std::unique_ptr<forward::Solver> lead(Start& /*start*/,
                                                              forward::Record& /*record*/) const {
    return nullptr;
  }
  /// Whether a solve uses one thread and one rank, so that several may run side by side.
  [[nodiscard]] virtual bool is_serial() const { return false; }
  /// If its fields are a `forward::Composite`, the physics of one member.
  [[nodiscard]] virtual std::unique_ptr<Physics> part(std::size_t /*number*/) const {
    return nullptr;
  }

  const Problem& problem;
  const Goals goals;
  /// In multiply-adds: no further start or profile begins after this much work.
  const double budget;
};

}  // namespace jetpinn::estimate

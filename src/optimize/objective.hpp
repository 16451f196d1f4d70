#pragma once

#include <functional>
#include <memory>
#include <string>

#include "linalg/index.hpp"
#include "parallel/race.hpp"

namespace jetpinn::optimize {

class Objective {
 public:
  virtual ~Objective() = default;

  [[nodiscard]] virtual Index size() const = 0;
  /// The loss and its gradient. Either may be non-finite, where the objective is undefined.
  virtual double evaluate(const double* x, double* gradient) = 0;
};

/// A Gram matrix and its Cholesky factor, wherever they are kept.
class Gram {
 public:
  virtual ~Gram() = default;

  [[nodiscard]] virtual double trace() const = 0;
  /// Factors the matrix plus `damping` on its diagonal. False if that is not positive definite.
  virtual bool factor(double damping) = 0;
  /// Overwrites the columns of b with the solutions for them.
  virtual void solve(double* b, Index columns) = 0;
  /// Whether all of J is kept beside it, as `least_squares` needs.
  [[nodiscard]] virtual bool holds_jacobian() const { return false; }
  /// For each column r, solves for Jᵀ·r.
  virtual void least_squares(const double* /*residuals*/, Index /*columns*/, double* /*steps*/) {}
};

/// The rows of a Jacobian that one rank makes.
struct Share {
  Index first = 0;
  Index last = 0;
  bool is_partial = false;
};

/// An objective whose loss is the sum of its squared residuals.
class LeastSquares : public Objective {
 public:
  [[nodiscard]] virtual Index rows() const = 0;
  virtual void residuals(const double* x, double* residuals) = 0;
  /// Jᵀ·weights, without forming J.
  virtual void pull_back(const double* x, const double* weights, double* result) = 0;
  /// Writes rows of `size()` numbers from row `first` on: at least one, as many as it finds
  /// convenient up to `capacity`, and all that are left if they fit. Returns how many.
  virtual Index jacobian(const double* x, Index first, Index capacity, double* rows) = 0;
  /// The last row up to this one at which `jacobian` can start or stop.
  [[nodiscard]] virtual Index boundary(Index row) const { return row; }
  /// Where JᵀJ is made, if the problem can make it on a device.
  virtual parallel::Race* gram_race() { return nullptr; }
  /// JᵀJ for J's first columns, over all ranks' shares, on that device.
  virtual std::shared_ptr<Gram> device_gram(const double* /*x*/, Share /*share*/,
                                            Index /*columns*/) {
    return nullptr;
  }
};

/// Called after each iteration, with the best point so far. Returning false stops the run.
using Monitor = std::function<bool(int iteration, double loss, const double* x)>;

/// Every optimiser leaves in `x` the best point that it saw, and `loss` is the loss there. If the
/// loss is not finite at the start, `x` stays as it is and `loss` is infinite.
struct Outcome {
  int iterations = 0;
  double loss = 0;
  std::string stop_reason;
};

namespace stop {
inline constexpr const char* iterations = "iteration limit";
inline constexpr const char* evaluations = "evaluation limit";
inline constexpr const char* target = "target loss reached";
inline constexpr const char* gradient = "gradient tolerance reached";
inline constexpr const char* stalled = "no further decrease";
inline constexpr const char* undefined = "the loss or its gradient is not finite";
inline constexpr const char* interrupted = "interrupted";
}  // namespace stop

}  // namespace jetpinn::optimize

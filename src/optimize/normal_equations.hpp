#pragma once

#include <cstdint>
#include <memory>

#include "linalg/dense.hpp"
#include "optimize/jacobian.hpp"

namespace jetpinn::optimize {

/// Damped linear least squares in the first `columns` parameters, by Cholesky of a Gram matrix.
class NormalEquations {
 public:
  enum class Form : std::uint8_t {
    columns,  ///< JᵀJ
    smaller,  ///< JJᵀ if that is smaller
    rough,    ///< as `smaller`, but a large JᵀJ is summed in float32: for steps far from the end
  };

  NormalEquations(LeastSquares& problem, Index columns)
      : problem_(problem), jacobian_(problem), columns_(columns) {}
  /// The memory that a problem of this size takes.
  static double bytes(Index rows, Index columns);

  void linearize(const double* x, Form form);
  /// The Gram matrix's trace, which bounds its eigenvalues and so sets the scale of the damping.
  [[nodiscard]] double trace() const { return gram_->trace(); }
  /// False if the damping is too small for the rounding in the Gram matrix.
  bool factor(double damping) { return gram_->factor(damping); }

  /// For each column r, the step d that minimises |J·d + r|² + damping·|d|².
  Matrix step(const Matrix& residuals);
  /// (JᵀJ + damping)⁻¹·b. Needs `Form::columns`.
  [[nodiscard]] Matrix solve(Matrix b) const;
  Jacobian& jacobian() { return jacobian_; }

 private:
  class HostGram;

  void make_gram(const double* x, Form form, bool on_device);

  LeastSquares& problem_;
  Jacobian jacobian_;
  Index columns_;
  bool by_rows_ = false;
  std::shared_ptr<HostGram> on_host_;
  std::shared_ptr<Gram> gram_;
};

}  // namespace jetpinn::optimize

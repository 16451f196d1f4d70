#pragma once

#include <memory>
#include <vector>

#include "optimize/objective.hpp"
#include "problem/loss_term.hpp"
#include "problem/model.hpp"
#include "problem/term_worker.hpp"

namespace jetpinn::problem {

using optimize::Index;

/// The sum of squares of some terms' rows, as a function of a model's parameters. Each evaluation
/// is one parallel launch; workers get fixed shares, and their sums are added in a fixed order.
class Loss final : public optimize::LeastSquares {
 public:
  /// Keeps references to the model and the domain.
  Loss(const Model& model, const Domain& domain, std::vector<LossTerm> terms,
       network::KernelOptions kernels = {});
  Loss(const Loss&) = delete;
  Loss& operator=(const Loss&) = delete;

  [[nodiscard]] Index size() const override { return static_cast<Index>(model_.parameters.size()); }
  [[nodiscard]] Index rows() const override;
  double evaluate(const double* x, double* gradient) override;
  void residuals(const double* x, double* residuals) override;
  void pull_back(const double* x, const double* weights, double* result) override;
  Index jacobian(const double* x, Index first, Index capacity, double* rows) override;

  [[nodiscard]] const std::vector<LossTerm>& terms() const { return terms_; }
  void replace_points(int term, Points points) { terms_[term].points = std::move(points); }
  /// Throws an `InputError` that names a term and a point where a row or its gradient is not
  /// finite.
  [[noreturn]] void explain_undefined(const double* x);

 private:
  /// Consecutive points of one term, whose rows start at `row`.
  struct Span {
    int term = 0;
    Index first = 0;
    Index count = 0;
    Index row = 0;
  };

  void select_rows(Index first, Index capacity);
  /// Calls `visit(worker, tile, rows)` for each tile of the selected rows, but for summed terms.
  /// `passes` is the work in forward passes. The first worker's gradient overwrites `gradient`.
  /// Returns how many workers took part.
  template <class Visit>
  int for_each_tile(const double* x, double passes, Visit visit, double* gradient = nullptr);
  /// The gradient of Σ weights·rows or, without weights, of the loss, which it then returns.
  double differentiate(const double* x, const double* weights, double* gradient);
  void sum_term(const double* x, int term, double* residuals, double* rows);
  TermWorker& worker(int index);

  const Model& model_;
  const Domain& domain_;
  std::vector<LossTerm> terms_;
  network::KernelOptions kernels_;
  Wiring wiring_;
  std::vector<std::unique_ptr<TermWorker>> workers_;
  std::vector<Span> spans_;
};

/// The formula's outputs at the points, one point after another.
std::vector<double> evaluate(const Model& model, const Domain& domain, const Formula& formula,
                             const Points& points);

}  // namespace jetpinn::problem

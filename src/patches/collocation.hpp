#pragma once

#include <memory>
#include <vector>

#include "linalg/block_solver.hpp"
#include "patches/patch.hpp"
#include "patches/scan.hpp"

namespace jetpinn::patches {

/// The equations F(x, u, u′, …) = 0 at the nodes of one patch at a time, for one thread. They are
/// as many as the patch's weights w, so that given its state z they fix a change δw by
///
///     ∂F/∂w·δw = −∂F/∂z·δz − (the column's own load).
class Collocation {
 public:
  /// ∂F/∂u⁽ᵏ⁾ for one residual and one variable.
  struct Coupling {
    int residual = 0;
    int variable = 0;
    int order = 0;
    int block = 0;
  };

  explicit Collocation(const Discretization& discretization) : d_(discretization) {
    use(d_.system.equations);
  }

  /// Residuals and partials for the patch's solution. False if any is not finite.
  bool evaluate(const Patch& patch);
  /// Factors ∂F/∂w, unless it has changed by less than this share since the last time. `scales` has
  /// the size of each slot.
  void factor(const Patch& patch, const Vector& scales, double staleness);
  /// Newton's step for the weights at a fixed state, and the change that rounding alone would make.
  [[nodiscard]] const Matrix& step_and_noise();
  /// Sets the weights of every column but the solution's, from its state and its load.
  void follow(Patch& patch);

  /// Sharpens the estimate of the residuals' rounding. Call it once the solution is near.
  void measure_rounding(const Patch& patch);
  /// The largest residual between and beyond the nodes, over what these errors of the slots
  /// would explain. It sees what the nodes miss: a pulse, or a switch near an end.
  double defect(const Patch& patch, const Vector& allowed);
  /// The largest rate at which a change of the state can grow, at the last node.
  [[nodiscard]] double growth_rate() const;
  /// Adds the patch's share in the mean, over the line, of the size at which each variable's terms
  /// would match all those in its equation.
  void add_balance(const Patch& patch, Vector& sizes) const;
  /// See `Extents::driven`.
  void raise_to_driven(Vector& sizes) const;

  /// The solution at the nodes, a column for each slot.
  [[nodiscard]] const Matrix& values() const { return values_; }
  /// Those of the line's own equations.
  [[nodiscard]] const std::vector<Coupling>& line_couplings() const { return line_.couplings; }
  /// A column for each coupling.
  [[nodiscard]] const Matrix& partials() const { return partials_; }
  /// Roughly, the multiply-adds of one iteration.
  [[nodiscard]] double cost() const;

  /// For each variable, a size. `tangent::probe` is driven by a load as large as the terms that
  /// smooth fields of these sizes would have. Empty for no load.
  Vector probe_sizes;
  /// Multiplies each kth derivative by this to the power k. Above 1, the highest dominates.
  double stretch = 1;

 private:
  /// What depends only on which equations hold.
  struct Layout {
    const std::vector<analysis::Equation>* equations = nullptr;
    std::vector<Coupling> couplings;
    /// For each variable, the residual that fixes its highest derivative; and the inverse.
    std::vector<int> residual_of, variable_of;
    /// For each equation.
    std::vector<std::vector<Scan>> scans;
    std::vector<bool> opaque;
    std::unique_ptr<linalg::BlockSolver> solver;
    /// What the factor is of.
    Matrix partials;
    double half_width = 0;
    Matrix row_scales;
  };

  void use(const std::vector<analysis::Equation>& equations);
  void gather(const std::vector<Argument>& arguments, const Matrix& slots, const double* places);
  /// Leaves the formula's results in `outputs_` and `slopes_`.
  void call(const analysis::Equation& equation, const Matrix& slots,
            const std::vector<double>& places);
  void sample(const Patch& patch, const std::vector<double>& local, Matrix& slots,
              std::vector<double>& places) const;
  [[nodiscard]] double argument_at(const Patch& patch, const Argument& argument, double s) const;
  [[nodiscard]] double stretched(const Partial& part) const;
  [[nodiscard]] std::pair<Vector, Vector> term_sizes() const;
  void set_probe_load(Eigen::Ref<Vector> load) const;
  void solve(Eigen::Ref<Matrix> loads);

  const Discretization& d_;
  /// That of the line's own equations, and that of the latest layer.
  Layout line_, layer_;
  Layout* layout_ = nullptr;
  std::vector<double> places_, arguments_, outputs_, slopes_;
  Matrix values_, partials_, steps_, reordered_;
  /// A row for each node, and a column for each residual.
  Matrix residuals_, terms_, rounding_, bias_;
  /// A row for each residual at each node, and a column for each unknown.
  Matrix unknown_loads_;
};

}  // namespace jetpinn::patches

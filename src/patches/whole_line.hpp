#pragma once

#include <vector>

#include "patches/collocation.hpp"
#include "patches/mesh.hpp"

namespace jetpinn::patches {

/// Newton's method for all patches of a fixed mesh at once, under conditions that may lie anywhere
/// and be too few or too many.
///
/// Each patch's weights are eliminated, which leaves z_{i+1} = Φ_i·z_i + g_i for the changes of the
/// states. An orthonormal basis of that recurrence's solutions is found by a sweep of QR
/// factorisations, which is stable however its modes grow or decay. On this basis the conditions
/// are a small matrix, whose null space holds the free modes.
class WholeLine {
 public:
  WholeLine(const Discretization& d, const Budget& budget);

  /// From the patches' solution column on. It sets `mesh.failure` if it does not converge.
  void solve(Mesh& mesh);

  /// After `solve`: for each patch, its error in units of what is allowed.
  [[nodiscard]] std::vector<double> errors(const Mesh& mesh);

  /// See `Collocation::stretch`.
  void stretch(double factor);

 private:
  /// Sets every column but the solution's. False if that cannot be done.
  bool linearize(Mesh& mesh);
  bool condense(Mesh& mesh, std::vector<Matrix>& transfers);
  void set_scales(const Mesh& mesh, const Vector& partials);
  void sweep(Mesh& mesh, const std::vector<Matrix>& transfers) const;
  bool impose_conditions(Mesh& mesh) const;
  /// For each slot, the largest magnitude of a combination of columns.
  [[nodiscard]] Vector amplitudes(const Mesh& mesh, Index column) const;
  template <class Work>
  void for_each_patch(const Mesh& mesh, Work work);

  const Discretization& d_;
  const Budget& budget_;
  /// One for each thread.
  std::vector<std::unique_ptr<Collocation>> workers_;
  /// For each slot, a size that suits the operator, even where the solution is zero.
  Vector scales_;
  Vector probe_sizes_;
  double stretch_ = 1;
  double patch_cost_ = 0;
};

}  // namespace jetpinn::patches

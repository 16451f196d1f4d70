#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "jets/plan.hpp"
#include "network/network.hpp"

namespace jetpinn::network {

struct KernelOptions {
  bool single_precision = false;
  GradientMode gradient = GradientMode::adjoint;
};

/// One thread's pass over one network: a tile of points goes forward and, after the caller has
/// turned its jets into adjoints, back, all while it is in cache. Jets and adjoints have channel c
/// of output o at point p in element (p · channels + c) · outputs + o.
class TilePass {
 public:
  /// `network` and `plans` must outlive the pass.
  static std::unique_ptr<TilePass> create(const Network& network,
                                          const std::vector<jets::Plan>& plans,
                                          KernelOptions options);
  /// The most points in a tile.
  static int capacity(const jets::Plan& plan);

  virtual ~TilePass() = default;

  /// Takes the weights from the flat buffer, and clears the gradient.
  virtual void load(const double* parameters, bool differentiate) = 0;
  virtual void forward(int plan, const double* points, int count, int dimension, double* jets) = 0;
  /// Adds the latest tile's share to the gradient that the pass holds.
  virtual void backward(const double* adjoints) = 0;
  /// Adds the gradient that the pass holds to its stretch of a flat buffer.
  virtual void add_gradient_to(double* gradient) const = 0;
  /// Adds each point's own gradient to a row of a Jacobian. It may be repeated for one tile.
  virtual void backward_by_point(const double* adjoints, double* rows, std::ptrdiff_t stride) = 0;
};

}  // namespace jetpinn::network

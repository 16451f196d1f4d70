#pragma once

#include <memory>
#include <vector>

#include "device/memory.hpp"
#include "jets/plan.hpp"
#include "network/network.hpp"

namespace jetpinn::device {

/// The device's pass over one network. It holds two batches, in slots 0 and 1, so that it can work
/// on one while the host turns the other's jets into adjoints. Both are laid out as for a
/// `TilePass`.
class Pass {
 public:
  /// The host's side of a slot, in pinned memory.
  struct Exchange {
    double* points = nullptr;
    const double* jets = nullptr;
    /// One or more sets, each of the size of the jets.
    double* adjoints = nullptr;
  };

  static std::unique_ptr<Pass> create(const network::Network& network,
                                      const std::vector<jets::Plan>& plans, int dimension,
                                      bool single_precision);
  virtual ~Pass() = default;

  /// The most points in a batch.
  [[nodiscard]] virtual int capacity(int plan) const = 0;
  /// Takes the weights from the host's flat buffer. The queue must be empty.
  virtual void load(const double* parameters, bool for_rows) = 0;
  /// Gives the slot to a new batch. Its old adjoints stay for a `backward` that is still queued.
  virtual Exchange open(int slot, int plan, int count, int adjoint_sets) = 0;
  virtual void forward(int slot) = 0;
  /// Adds the batch's share to the gradient that the pass holds.
  virtual void backward(int slot) = 0;
  /// Adds that gradient to its stretch of a flat, pinned buffer, and clears it.
  virtual void drain_gradient(double* gradient) = 0;
  /// Adds each point's own gradient to a row of a Jacobian in the device's memory.
  virtual void backward_by_point(int slot, int adjoint_set, double* rows, Index stride) = 0;
};

}  // namespace jetpinn::device

#pragma once

#include <memory>
#include <vector>

#include "device/kernels.hpp"
#include "jets/plan.hpp"
#include "network/network.hpp"

namespace jetpinn::device {

/// The device's pass over one network. It holds two batches, in slots 0 and 1, so that it can work
/// on one while the host turns the other's jets into adjoints. Both are laid out as for a
/// `TilePass`.
class Pass {
 public:
  /// A batch's points of one term.
  struct Segment {
    int plan = 0;
    int points = 0;
    /// As in a `Tile`.
    int residuals = 0;
    Index first_residual = 0;
  };
  /// The host's side of a segment, in pinned memory.
  struct Exchange {
    double* points = nullptr;
    const double* jets = nullptr;
    /// For a Jacobian, each residual has a set, `set_stride` after the one before.
    double* adjoints = nullptr;
    Index set_stride = 0;
  };

  static std::unique_ptr<Pass> create(const network::Network& network,
                                      const std::vector<jets::Plan>& plans, int dimension,
                                      bool single_precision);
  virtual ~Pass() = default;

  /// The device's memory that a point takes in a batch.
  [[nodiscard]] virtual double bytes_per_point(int plan) const = 0;
  /// Takes the weights from the host's flat buffer, and clears the gradient. The queue must be
  /// empty.
  virtual void load(const double* parameters) = 0;
  /// Gives the slot to a new batch. Its old adjoints stay for a `backward` that is still queued.
  virtual const std::vector<Exchange>& open(int slot, const std::vector<Segment>& segments,
                                            bool for_jacobian) = 0;
  virtual void forward(int slot) = 0;
  /// Adds the batch's share to the gradient that the pass holds.
  virtual void backward(int slot) = 0;
  /// Adds each residual's own gradient to its row of a Jacobian in the device's memory.
  virtual void backward_by_point(int slot, double* rows, Index stride) = 0;
  /// Queues the gradient's way to the host.
  virtual void send_gradient() = 0;
  /// Once it has arrived, adds it to its stretch of a flat buffer.
  virtual void add_gradient_to(double* gradient) const = 0;
};

}  // namespace jetpinn::device

#pragma once

#include "device/memory.hpp"
#include "jetpinn/detail/flat_network.hpp"

namespace jetpinn::device {

/// Every row of numbers starts at a multiple of this.
inline constexpr int row_alignment = 8;
/// A warp makes this many rows and columns of a product.
inline constexpr int block_side = 32;

/// A level's place in the device's memory. Its jets have a row for each channel of each point.
struct PaddedLevel : network::Level {
  int stride = 0;
  /// The strides of the levels before it, added up.
  int strides_before = 0;
  /// Where its weights start: as [the previous level's columns][stride], and as [neurons][the
  /// previous level's stride].
  int padded = 0;
  int transposed = 0;
};

/// The points that one team takes through all levels.
struct Tile {
  int plan = 0;
  /// The plan's place in `jets::CommonRules`.
  int rule = 0;
  int first_point = 0;
  int points = 0;
  int first_row = 0;
  /// How many rows of a Jacobian each point has, and where the first point's start.
  int residuals = 0;
  Index first_residual = 0;
};

/// A block of one level's weights, whose slopes one warp sums.
struct WeightBlock {
  int level = 0;
  int first_input = 0;
  int first_neuron = 0;
};

/// A network's tables and weights.
template <class Real>
struct Resident {
  /// One for each plan.
  const network::FlatNetwork* networks = nullptr;
  const PaddedLevel* levels = nullptr;
  const WeightBlock* blocks = nullptr;
  Real* weights = nullptr;
  int depth = 0;
  int block_count = 0;
  /// Of the weights in the host's flat buffer, and with padding.
  int size = 0;
  int padded_size = 0;
};

/// Tiles on their way through a network.
template <class Real>
struct Batch : Resident<Real> {
  const Tile* tiles = nullptr;
  const double* points = nullptr;
  int tile_count = 0;
  int rows = 0;
  /// Whether every tile's rule has unrolled code.
  bool is_unrolled = true;
  /// For each level, the jets of f(z) and f′(z), and the adjoint of z.
  Real* values = nullptr;
  Real* slopes = nullptr;
  Real* adjoints = nullptr;
  /// The outputs' jets, laid out as for a `TilePass`: on the device, and pinned with their
  /// adjoints.
  double* outputs = nullptr;
  double* host_outputs = nullptr;
  const double* host_adjoints = nullptr;

  [[nodiscard]] JETPINN_KERNEL_FUNCTION Index at(const PaddedLevel& level, int row) const {
    return Index{rows} * level.strides_before + Index{row} * level.stride;
  }
};

/// One residual of each point, whose slopes are added to its row of a Jacobian.
struct JacobianRows {
  double* data = nullptr;
  Index stride = 0;
  int residual = 0;
};

/// Partial sums of the gradient, each of the padded weights' size.
template <class Real>
struct Runs {
  Real* data = nullptr;
  /// Those that hold a sum; the others may hold anything.
  int filled = 0;
};

template <class Real>
struct Kernels {
  static void forward(const Batch<Real>& batch);
  /// Leaves the adjoints of every level's z. `rows` may be empty.
  static void backward(const Batch<Real>& batch, JacobianRows rows);
};

template <class Real>
struct WeightKernels {
  /// Takes the weights from a flat, pinned buffer.
  static void pad(const Resident<Real>& network, const Real* flat);
  /// After `backward`: adds each of `shares` shares of the rows to a run of its own.
  static void add_gradient(const Batch<Real>& batch, Runs<Real> runs, int shares);
  /// Adds up the runs, in a fixed order, into a flat, pinned buffer.
  static void sum_gradient(const Resident<Real>& network, Runs<Real> runs, Real* flat);
};

}  // namespace jetpinn::device

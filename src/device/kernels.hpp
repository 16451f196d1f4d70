#pragma once

#include "device/memory.hpp"
#include "jetpinn/detail/flat_network.hpp"

namespace jetpinn::device {

/// Points on their way through a network. `points`, `jets` and `adjoints` are pinned, and laid out
/// as for a `TilePass`.
template <class Real>
struct Batch {
  network::FlatNetwork network;
  int count = 0;
  const Real* weights = nullptr;
  /// Each level's weights as [neurons][the previous level's columns].
  const Real* transposed = nullptr;
  const double* points = nullptr;
  double* jets = nullptr;
  const double* adjoints = nullptr;
  /// What the transposed pass needs, level after level.
  Real* values = nullptr;
  Real* slopes = nullptr;

  /// Where a point's jets start, in a level or in a run of levels.
  [[nodiscard]] JETPINN_KERNEL_FUNCTION Index at(int point, int level = 0) const {
    return (Index{level} * count + point) * network.channels * network.stride;
  }
};

/// Where the weights' slopes are added: one run for each team, or for each point.
struct Slopes {
  double* runs = nullptr;
  Index stride = 0;
  bool by_point = false;
};

template <class Real>
struct Kernels {
  /// A team takes this many points through all levels, in its scratch memory.
  static int team_points(const network::FlatNetwork& network);
  static void forward(const Batch<Real>& batch);
  static void backward(const Batch<Real>& batch, Slopes slopes);

  /// The steps between a wide network's products. The first takes z in the level's `slopes`. The
  /// second carries the level's adjoints from f(z) to z in place, or from the batch's to the last
  /// z.
  static void activate(const Batch<Real>& batch, int level, int columns);
  static void pull_back(const Batch<Real>& batch, int level, int neurons, Real* adjoints);
};

}  // namespace jetpinn::device

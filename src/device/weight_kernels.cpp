#include "device/kernels.hpp"
#include "device/warp_product.hpp"

namespace jetpinn::device {
namespace {

/// Where a weight of the host's flat buffer is.
struct WeightPlace {
  int padded = 0;
  int transposed = 0;

  KOKKOS_FUNCTION WeightPlace(const PaddedLevel* levels, int depth, Index flat) {
    int l = depth;
    while (levels[l].weights > flat) --l;
    const PaddedLevel& level = levels[l];
    const int i = static_cast<int>(flat - level.weights) / level.neurons;
    const int j = static_cast<int>(flat - level.weights) % level.neurons;
    padded = level.padded + i * level.stride + j;
    transposed = level.transposed + j * levels[l - 1].stride + i;
  }
};

template <class Real>
struct Pad {
  Resident<Real> network;
  const Real* flat;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const WeightPlace place(network.levels, network.depth, k);
    network.weights[place.padded] = network.weights[place.transposed] = flat[k];
  }
};

/// ∂L/∂W[i][j] = Σ over the rows of value[i] · adjoint[j].
template <class Real>
struct AddGradient {
  Batch<Real> batch;
  Runs<Real> runs;
  int shares;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, team_warps), [&](int warp) {
      const int task = team.league_rank() * team_warps + warp;
      const int share = task / batch.block_count;
      if (share >= shares) return;
      const WeightBlock block = batch.blocks[task % batch.block_count];
      const int i = block.first_input;
      const int j = block.first_neuron;
      const PaddedLevel& before = batch.levels[block.level - 1];
      const PaddedLevel& level = batch.levels[block.level];
      const auto first = static_cast<int>(Index{batch.rows} * share / shares);
      const auto last = static_cast<int>(Index{batch.rows} * (share + 1) / shares);
      const Panel<Real, false> a{batch.values + batch.at(before, first) + i, before.stride,
                                 before.columns - i};
      const Panel<Real, false> b{batch.adjoints + batch.at(level, first) + j, level.stride,
                                 level.neurons - j};
      Real* run = runs.data + Index{share} * batch.padded_size + level.padded + i * b.stride + j;
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, warp_lanes), [&](int lane) {
        warp_product(lane, a, b, last - first)
            .store(run, b.stride, a.extent, b.extent, share < runs.filled);
      });
    });
  }
};

template <class Real>
struct SumGradient {
  Resident<Real> network;
  Runs<Real> runs;
  Real* flat;

  KOKKOS_FUNCTION void operator()(Index k) const {
    // So many loads are on their way at once.
    constexpr int together = 16;
    const Real* own = runs.data + WeightPlace(network.levels, network.depth, k).padded;
    double sum = 0;
    for (Index first = 0; first < runs.filled; first += together) {
      std::array<Real, together> parts{};
      for (int i = 0; i < together; ++i) {
        if (first + i < runs.filled) parts[i] = own[(first + i) * network.padded_size];
      }
      for (const Real part : parts) sum += part;
    }
    flat[k] = static_cast<Real>(sum);
  }
};

}  // namespace

template <class Real>
void WeightKernels<Real>::pad(const Resident<Real>& network, const Real* flat) {
  launch("jetpinn::pad", network.size, Pad<Real>{network, flat});
}

template <class Real>
void WeightKernels<Real>::add_gradient(const Batch<Real>& batch, Runs<Real> runs, int shares) {
  launch_teams("jetpinn::add_gradient", (shares * batch.block_count + team_warps - 1) / team_warps,
               AddGradient<Real>{batch, runs, shares});
}

template <class Real>
void WeightKernels<Real>::sum_gradient(const Resident<Real>& network, Runs<Real> runs, Real* flat) {
  launch("jetpinn::sum_gradient", network.size, SumGradient<Real>{network, runs, flat});
}

template struct WeightKernels<float>;
template struct WeightKernels<double>;

}  // namespace jetpinn::device

#include "device/kernels.hpp"

#include <algorithm>

#include "device/launch.hpp"

namespace jetpinn::device {
namespace {

using network::FlatNetwork;
using network::Jet;
using Teams = Kokkos::TeamPolicy<parallel::DeviceSpace>;
using Team = Teams::member_type;

/// What every back end offers as its fastest scratch memory.
constexpr int fast_scratch_bytes = 30'000;

/// One column at one point, for the fused and the layer-by-layer kernels alike.
template <class Real>
struct Columns : Batch<Real> {
  using Batch<Real>::network, Batch<Real>::at;

  KOKKOS_FUNCTION void load(const Real* from, Real* jet) const {
    for (int c = 0; c < network.channels; ++c) jet[c] = from[c * network.stride];
  }
  template <class From>
  KOKKOS_FUNCTION void store(const From* jet, Real* to) const {
    for (int c = 0; c < network.channels; ++c) to[c * network.stride] = static_cast<Real>(jet[c]);
  }
  [[nodiscard]] KOKKOS_FUNCTION Index output_at(int point, int channel, int j) const {
    return (Index{point} * network.channels + channel) * network.levels[network.depth].neurons + j;
  }

  /// Activates z, keeps what the transposed pass needs, and copies the value to `also` if given.
  KOKKOS_FUNCTION void emit(int l, int point, int j, Real* z, Real* also) const {
    if (l == network.depth) {
      emit_output(point, j, z);
      return;
    }
    Jet<Real> value;
    Jet<Real> slope;
    network.column(l, j, this->points + Index{point} * network.dimension, z, value.data(),
                   slope.data());
    store(value.data(), this->values + at(point, l) + j);
    if (also != nullptr) store(value.data(), also);
    if (j < network.levels[l].neurons) store(slope.data(), this->slopes + at(point, l) + j);
  }

  /// In float64, since a field's offset may dwarf its changes.
  KOKKOS_FUNCTION void emit_output(int point, int j, const Real* z) const {
    Jet<double> exact;
    Jet<double> value;
    Jet<double> slope;
    for (int c = 0; c < network.channels; ++c) exact[c] = z[c];
    network.column(network.depth, j, nullptr, exact.data(), value.data(), slope.data());
    for (int c = 0; c < network.channels; ++c) this->jets[output_at(point, c, j)] = value[c];
    store(slope.data(), this->slopes + at(point, network.depth) + j);
  }

  /// From the adjoint of a neuron's value to that of its z. An output's comes from the batch.
  KOKKOS_FUNCTION void pull_back(int l, int point, int j, Real* adjoint, Real* to) const {
    for (int c = 0; l == network.depth && c < network.channels; ++c) {
      adjoint[c] = static_cast<Real>(this->adjoints[output_at(point, c, j)]);
    }
    Jet<Real> slope;
    Jet<Real> result;
    load(this->slopes + at(point, l) + j, slope.data());
    jets::multiply_transposed<Real>(*network.rule, slope.data(), adjoint, result.data());
    store(result.data(), to);
  }
};

/// A team's points, and two levels of them in scratch memory.
template <class Real>
struct Tiling {
  int points = 0;
  Index level_size = 0;

  explicit Tiling(const Batch<Real>& batch)
      : points(Kernels<Real>::team_points(batch.network)), level_size(batch.at(points)) {}

  [[nodiscard]] KOKKOS_FUNCTION std::size_t bytes() const { return 2 * level_size * sizeof(Real); }
  [[nodiscard]] KOKKOS_FUNCTION int scratch_level() const {
    return bytes() <= fast_scratch_bytes ? 0 : 1;
  }
  [[nodiscard]] Teams teams(int count) const {
    Teams policy(parallel::device_space(), (count + points - 1) / points, Kokkos::AUTO);
    return policy.set_scratch_size(scratch_level(), Kokkos::PerTeam(bytes() + 16));
  }
};

template <class Real>
struct Tile {
  int first;
  int count;
  Index level_size;
  Real* scratch;

  KOKKOS_FUNCTION Tile(const Team& team, const Tiling<Real>& tiling, int total)
      : first(team.league_rank() * tiling.points),
        count(total - first < tiling.points ? total - first : tiling.points),
        level_size(tiling.level_size),
        scratch(static_cast<Real*>(
            team.team_scratch(tiling.scratch_level()).get_shmem(tiling.bytes()))) {}

  [[nodiscard]] KOKKOS_FUNCTION Real* level(int l) const { return scratch + (l % 2) * level_size; }
};

template <class Real>
struct FusedForward {
  Columns<Real> batch;
  Tiling<Real> tiling;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Tile<Real> tile(team, tiling, batch.count);
    for (int l = 0; l <= batch.network.depth; ++l) {
      const int columns = batch.network.levels[l].columns;
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tile.count * columns), [&](int i) {
        const int p = i / columns;
        const int j = i % columns;
        Jet<Real> z;
        batch.network.feed(l, j, tile.level(l + 1) + batch.at(p), batch.weights, z.data());
        batch.emit(l, tile.first + p, j, z.data(), tile.level(l) + batch.at(p) + j);
      });
      team.team_barrier();
    }
  }
};

template <class Real>
struct FusedBackward {
  Columns<Real> batch;
  Tiling<Real> tiling;
  Slopes slopes;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const FlatNetwork& network = batch.network;
    const Tile<Real> tile(team, tiling, batch.count);
    for (int l = network.depth; l > 0; --l) {
      const network::Level level = network.levels[l];
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tile.count * level.neurons), [&](int i) {
        const int p = i / level.neurons;
        const int j = i % level.neurons;
        Jet<Real> adjoint;
        if (l < network.depth) {
          const network::Level next = network.levels[l + 1];
          network.weighted_sum(tile.level(l + 1) + batch.at(p), next.neurons,
                               batch.transposed + next.weights + j, level.columns, adjoint.data());
        }
        batch.pull_back(l, tile.first + p, j, adjoint.data(), tile.level(l) + batch.at(p) + j);
      });
      // Also keeps the next level from overwriting the one before while it is still being read.
      team.team_barrier();
      add_slopes(team, tile, l);
    }
  }

  KOKKOS_FUNCTION void add_slopes(const Team& team, const Tile<Real>& tile, int l) const {
    const network::Level level = batch.network.levels[l];
    const int weights = batch.network.levels[l - 1].columns * level.neurons;
    const int runs = slopes.by_point ? tile.count : 1;
    const int rows = tile.count / runs * batch.network.channels;
    const Index first_run = slopes.by_point ? tile.first : team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, runs * weights), [&](int i) {
      const int run = i / weights;
      const int k = i % weights;
      const Real* inputs = batch.values + batch.at(tile.first + run, l - 1) + k / level.neurons;
      const Real* adjoints = tile.level(l) + batch.at(run) + k % level.neurons;
      Real sum = 0;
      for (Index row = 0; row < rows; ++row) {
        sum += inputs[row * batch.network.stride] * adjoints[row * batch.network.stride];
      }
      slopes.runs[(first_run + run) * slopes.stride + level.weights + k] += sum;
    });
  }
};

template <class Real>
struct Activate {
  Columns<Real> batch;
  int level;
  int columns;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int point = static_cast<int>(i) / columns;
    const int j = static_cast<int>(i) % columns;
    Jet<Real> z;
    batch.load(batch.slopes + batch.at(point, level) + j, z.data());
    batch.emit(level, point, j, z.data(), nullptr);
  }
};

template <class Real>
struct PullBack {
  Columns<Real> batch;
  int level;
  int neurons;
  Real* adjoints;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int point = static_cast<int>(i) / neurons;
    const int j = static_cast<int>(i) % neurons;
    Jet<Real> adjoint;
    batch.load(adjoints + batch.at(point) + j, adjoint.data());
    batch.pull_back(level, point, j, adjoint.data(), adjoints + batch.at(point) + j);
  }
};

}  // namespace

template <class Real>
int Kernels<Real>::team_points(const FlatNetwork& network) {
  constexpr int most_rows = 40;
  const int fitting = fast_scratch_bytes / (2 * network.stride * static_cast<int>(sizeof(Real)));
  return std::max(std::min(fitting, most_rows) / network.channels, 1);
}

template <class Real>
void Kernels<Real>::forward(const Batch<Real>& batch) {
  const Tiling<Real> tiling(batch);
  Kokkos::parallel_for("jetpinn::forward", tiling.teams(batch.count),
                       FusedForward<Real>{{batch}, tiling});
}

template <class Real>
void Kernels<Real>::backward(const Batch<Real>& batch, Slopes slopes) {
  const Tiling<Real> tiling(batch);
  Kokkos::parallel_for("jetpinn::backward", tiling.teams(batch.count),
                       FusedBackward<Real>{{batch}, tiling, slopes});
}

template <class Real>
void Kernels<Real>::activate(const Batch<Real>& batch, int level, int columns) {
  launch("jetpinn::activate", Index{batch.count} * columns,
         Activate<Real>{{batch}, level, columns});
}

template <class Real>
void Kernels<Real>::pull_back(const Batch<Real>& batch, int level, int neurons, Real* adjoints) {
  launch("jetpinn::pull_back", Index{batch.count} * neurons,
         PullBack<Real>{{batch}, level, neurons, adjoints});
}

template struct Kernels<float>;
template struct Kernels<double>;

}  // namespace jetpinn::device

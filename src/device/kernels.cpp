#include "device/kernels.hpp"

#include "device/warp_product.hpp"
#include "jets/common_rules.hpp"

namespace jetpinn::device {
namespace {

/// A team and its tile. What one step writes, the next finds in the cache, after a barrier.
template <class Real, bool Unrolled>
struct TeamTile {
  const Team& team;
  const Batch<Real>& batch;
  const Tile tile = batch.tiles[team.league_rank()];
  const network::FlatNetwork& network = batch.networks[tile.plan];
  const int rows = tile.points * network.channels;

  template <class AnyRule, class Scalar = Real>
  using Jet = std::array<Scalar, std::decay_t<AnyRule>::channel_capacity>;

  [[nodiscard]] KOKKOS_FUNCTION Real* own(Real* buffer, const PaddedLevel& level) const {
    return buffer + batch.at(level, tile.first_row);
  }
  template <class Visit>
  KOKKOS_FUNCTION void for_each(int count, Visit visit) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count), visit);
  }
  /// Calls `visit(rule, at, j)` for neuron j at each point, whose jet starts `at` from the tile's.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_neuron(const PaddedLevel& level, Visit visit) const {
    const auto with = [&](const auto& rule) {
      for_each(tile.points * level.neurons, [&](int i) {
        const int j = i % level.neurons;
        visit(rule, i / level.neurons * rule.channel_count() * level.stride + j, j);
      });
    };
    if constexpr (Unrolled) {
      jets::CommonRules::visit(tile.rule, with);
    } else {
      with(*network.rule);
    }
  }
  template <class AnyRule, class From, class To>
  KOKKOS_FUNCTION static void copy(const AnyRule& rule, const From* from, int from_step, To* to,
                                   int to_step) {
    to[0] = static_cast<To>(from[0]);
    rule.for_each_derivative(
        [&](int c) { to[c * to_step] = static_cast<To>(from[c * from_step]); });
  }

  /// The neurons of `to` become the first `depth` columns of `from` times weights[depth][neurons].
  KOKKOS_FUNCTION void multiply(const Real* from, int from_stride, int depth, const Real* weights,
                                Real* to, const PaddedLevel& level) const {
    const int across = (level.neurons + block_side - 1) / block_side;
    const int down = (rows + block_side - 1) / block_side;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, down * across), [&](int block) {
      const int row = block % down * block_side;
      const int j = block / down * block_side;
      const Panel<Real, true> a{from + row * from_stride, from_stride, rows - row};
      const Panel<Real, false> b{weights + j, level.stride, level.neurons - j};
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, warp_lanes), [&](int lane) {
        warp_product(lane, a, b, depth)
            .store(to + row * level.stride + j, level.stride, a.extent, b.extent, false);
      });
    });
    team.team_barrier();
  }

  KOKKOS_FUNCTION void add_features(int l, const PaddedLevel& level) const {
    Real* values = own(batch.values, level);
    for_each(tile.points * (level.columns - level.neurons), [&](int i) {
      const int p = i % tile.points;
      const int j = level.neurons + i / tile.points;
      network.feature(l, j, batch.points + Index{tile.first_point + p} * network.dimension,
                      values + p * network.channels * level.stride + j, level.stride);
    });
  }

  /// From z, in the level's slopes.
  KOKKOS_FUNCTION void activate(const PaddedLevel& level) const {
    Real* values = own(batch.values, level);
    Real* slopes = own(batch.slopes, level);
    const bool is_sin = network.activation == Activation::sin;
    for_each_neuron(level, [&](const auto& rule, int at, int /*j*/) {
      Jet<decltype(rule)> z;
      Jet<decltype(rule)> value;
      Jet<decltype(rule)> slope;
      copy(rule, slopes + at, level.stride, z.data(), 1);
      jets::activate<Real>(rule, is_sin ? Activation::sin : Activation::tanh, z.data(),
                           value.data(), slope.data());
      copy(rule, value.data(), 1, values + at, level.stride);
      copy(rule, slope.data(), 1, slopes + at, level.stride);
    });
  }

  /// In float64, since a field's offset may dwarf its changes.
  KOKKOS_FUNCTION void emit(const PaddedLevel& level) const {
    Real* slopes = own(batch.slopes, level);
    const Index first = Index{tile.first_row} * level.neurons;
    for_each_neuron(level, [&](const auto& rule, int at, int j) {
      Jet<decltype(rule), double> z;
      Jet<decltype(rule), double> value;
      Jet<decltype(rule), double> slope;
      copy(rule, slopes + at, level.stride, z.data(), 1);
      network.output(rule, j, z.data(), value.data(), slope.data());
      copy(rule, value.data(), 1, batch.outputs + first + at / level.stride * level.neurons + j,
           level.neurons);
      copy(rule, slope.data(), 1, slopes + at, level.stride);
    });
    team.team_barrier();
    // The bus is fast only for neighbouring lanes at neighbouring addresses.
    for_each(rows * level.neurons,
             [&](int i) { batch.host_outputs[first + i] = batch.outputs[first + i]; });
  }

  KOKKOS_FUNCTION void forward() const {
    for (int l = 0; l < batch.depth; ++l) add_features(l, batch.levels[l]);
    for (int l = 1; l <= batch.depth; ++l) {
      const PaddedLevel before = batch.levels[l - 1];
      const PaddedLevel level = batch.levels[l];
      team.team_barrier();
      multiply(own(batch.values, before), before.stride, before.columns,
               batch.weights + level.padded, own(batch.slopes, level), level);
      if (l < batch.depth) activate(level);
    }
    emit(batch.levels[batch.depth]);
  }

  /// Carries the level's adjoints from f(z) to z.
  KOKKOS_FUNCTION void pull_back(const PaddedLevel& level) const {
    const Real* slopes = own(batch.slopes, level);
    Real* adjoints = own(batch.adjoints, level);
    for_each_neuron(level, [&](const auto& rule, int at, int /*j*/) {
      Jet<decltype(rule)> slope;
      Jet<decltype(rule)> adjoint;
      Jet<decltype(rule)> result;
      copy(rule, slopes + at, level.stride, slope.data(), 1);
      copy(rule, adjoints + at, level.stride, adjoint.data(), 1);
      jets::multiply_transposed<Real>(rule, slope.data(), adjoint.data(), result.data());
      copy(rule, result.data(), 1, adjoints + at, level.stride);
    });
    team.team_barrier();
  }

  /// ∂r/∂W[i][j] = Σ over the point's channels of value[i] · adjoint[j].
  KOKKOS_FUNCTION void add_to_rows(const PaddedLevel& before, const PaddedLevel& level,
                                   const JacobianRows& to) const {
    const int weights = before.columns * level.neurons;
    const int channels = network.channels;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tile.points), [&](int p) {
      const Real* values = own(batch.values, before) + p * channels * before.stride;
      const Real* adjoints = own(batch.adjoints, level) + p * channels * level.stride;
      double* row = to.data + (tile.first_residual + p * tile.residuals + to.residual) * to.stride;
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, weights), [&](int k) {
        const int i = k / level.neurons;
        const int j = k % level.neurons;
        Real sum = 0;
        for (int c = 0; c < channels; ++c) {
          sum += values[c * before.stride + i] * adjoints[c * level.stride + j];
        }
        row[level.weights + k] += sum;
      });
    });
  }

  KOKKOS_FUNCTION void backward(const JacobianRows& to) const {
    if (to.residual >= tile.residuals) return;
    const PaddedLevel last = batch.levels[batch.depth];
    const double* given = batch.host_adjoints + Index{tile.first_row} * last.neurons;
    Real* adjoints = own(batch.adjoints, last);
    for_each(rows * last.neurons, [&](int i) {
      adjoints[i / last.neurons * last.stride + i % last.neurons] = static_cast<Real>(given[i]);
    });
    team.team_barrier();
    for (int l = batch.depth; l > 0; --l) {
      const PaddedLevel before = batch.levels[l - 1];
      const PaddedLevel level = batch.levels[l];
      pull_back(level);
      if (to.data != nullptr) add_to_rows(before, level, to);
      if (l == 1) break;
      multiply(own(batch.adjoints, level), level.stride, level.neurons,
               batch.weights + level.transposed, own(batch.adjoints, before), before);
    }
  }
};

template <class Real, bool Unrolled>
struct Forward {
  Batch<Real> batch;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    TeamTile<Real, Unrolled>{team, batch}.forward();
  }
};

template <class Real, bool Unrolled>
struct Backward {
  Batch<Real> batch;
  JacobianRows rows;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    TeamTile<Real, Unrolled>{team, batch}.backward(rows);
  }
};

}  // namespace

template <class Real>
void Kernels<Real>::forward(const Batch<Real>& batch) {
  if (batch.is_unrolled) {
    launch_teams("jetpinn::forward", batch.tile_count, Forward<Real, true>{batch});
  } else {
    launch_teams("jetpinn::forward", batch.tile_count, Forward<Real, false>{batch});
  }
}

template <class Real>
void Kernels<Real>::backward(const Batch<Real>& batch, JacobianRows rows) {
  if (batch.is_unrolled) {
    launch_teams("jetpinn::backward", batch.tile_count, Backward<Real, true>{batch, rows});
  } else {
    launch_teams("jetpinn::backward", batch.tile_count, Backward<Real, false>{batch, rows});
  }
}

template struct Kernels<float>;
template struct Kernels<double>;

}  // namespace jetpinn::device

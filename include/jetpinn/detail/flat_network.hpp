#pragma once

#include <array>
#include <cstddef>

#include "jetpinn/detail/feature.hpp"
#include "jetpinn/detail/taylor.hpp"

// A network as plain tables, which a kernel on any device can read.
namespace jetpinn::network {

/// A field is activation(offset + scale · output).
struct OutputMap {
  Activation activation = Activation::identity;
  double offset = 0;
  double scale = 1;
};

template <class Real>
using Jet = std::array<Real, jets::max_channels>;

/// A level's columns are its neurons, then features. With the constant 1 among those, biases and
/// the bypass are ordinary weights.
struct Level {
  int neurons = 0;
  int columns = 0;
  int first_feature = 0;
  /// Where the neurons' weights start, as [the previous level's columns][neurons].
  std::ptrdiff_t weights = 0;
};

struct FlatNetwork {
  const jets::Rule* rule = nullptr;
  /// The inputs are level 0, and the outputs level `depth`.
  const Level* levels = nullptr;
  const Feature* features = nullptr;
  const OrderWeights* feature_weights = nullptr;
  const OutputMap* outputs = nullptr;
  Activation activation = Activation::tanh;
  int depth = 0;
  int channels = 0;
  int order = 0;
  int dimension = 0;
  /// Between a level's channels, each of which is a row of its columns.
  int stride = 0;

  /// Channel by channel, a level's first `count` columns times evenly spaced weights.
  template <class Real>
  JETPINN_KERNEL_FUNCTION void weighted_sum(const Real* level, int count, const Real* weights,
                                            std::ptrdiff_t step, Real* sum) const {
    // So many sums stay in registers and share each weight.
    constexpr int together = 5;
    for (int first = 0; first < channels; first += together) {
      std::array<Real, together> sums{};
      for (int i = 0; i < count; ++i) {
        const Real weight = weights[i * step];
        for (int c = 0; c < together; ++c) {
          if (first + c < channels) sums[c] += level[(first + c) * stride + i] * weight;
        }
      }
      for (int c = 0; c < together; ++c) {
        if (first + c < channels) sum[first + c] = sums[c];
      }
    }
  }

  /// Column j of level l before its activation, if it is a neuron.
  template <class Real>
  JETPINN_KERNEL_FUNCTION void feed(int l, int j, const Real* previous, const Real* weights,
                                    Real* z) const {
    if (j >= levels[l].neurons) return;
    weighted_sum(previous, levels[l - 1].columns, weights + levels[l].weights + j,
                 levels[l].neurons, z);
  }

  /// The jet of column j of level l and, for a neuron, that of its slope. It may overwrite z.
  template <class Real>
  JETPINN_KERNEL_FUNCTION void column(int l, int j, const double* point, Real* z, Real* value,
                                      Real* slope) const {
    if (j >= levels[l].neurons) {
      const int f = levels[l].first_feature + j - levels[l].neurons;
      const FeatureSeries<double> series(features[f], point, dimension, order);
      for (int c = 0; c < channels; ++c) {
        value[c] = static_cast<Real>(series.channel(c, feature_weights[f * channels + c]));
      }
      return;
    }
    const OutputMap map = l == depth ? outputs[j] : OutputMap{activation};
    for (int c = 0; l == depth && c < channels; ++c) {
      z[c] = static_cast<Real>(map.scale * z[c] + (c == 0 ? map.offset : 0));
    }
    jets::activate<Real>(*rule, map.activation, z, value, slope);
    for (int c = 0; l == depth && c < channels; ++c) slope[c] *= static_cast<Real>(map.scale);
  }
};

}  // namespace jetpinn::network

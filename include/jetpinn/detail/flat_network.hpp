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

  /// Neuron j of level l before its activation.
  JETPINN_KERNEL_FUNCTION void feed(int l, int j, const double* previous, const double* weights,
                                    double* z) const {
    const double* own = weights + levels[l].weights + j;
    const std::ptrdiff_t step = levels[l].neurons;
    // So many sums stay in registers and share each weight.
    constexpr int together = 5;
    for (int first = 0; first < channels; first += together) {
      std::array<double, together> sums{};
      for (int i = 0; i < levels[l - 1].columns; ++i) {
        const double weight = own[i * step];
        for (int c = 0; c < together; ++c) {
          if (first + c < channels) sums[c] += previous[(first + c) * stride + i] * weight;
        }
      }
      for (int c = 0; c < together; ++c) {
        if (first + c < channels) z[first + c] = sums[c];
      }
    }
  }

  /// The jet of column j of level l, which is a feature, with `step` between its channels.
  template <class Real>
  JETPINN_KERNEL_FUNCTION void feature(int l, int j, const double* point, Real* value,
                                       std::ptrdiff_t step) const {
    const int f = levels[l].first_feature + j - levels[l].neurons;
    const FeatureSeries<double> series(features[f], point, dimension, order);
    for (int c = 0; c < channels; ++c) {
      value[c * step] = static_cast<Real>(series.channel(c, feature_weights[f * channels + c]));
    }
  }

  /// The jets of output j and of its slope. It overwrites z.
  template <class AnyRule>
  JETPINN_KERNEL_FUNCTION void output(const AnyRule& any_rule, int j, double* z, double* value,
                                      double* slope) const {
    const OutputMap map = outputs[j];
    for (int c = 0; c < any_rule.channel_count(); ++c) z[c] *= map.scale;
    z[0] += map.offset;
    jets::activate<double>(any_rule, map.activation, z, value, slope);
    for (int c = 0; c < any_rule.channel_count(); ++c) slope[c] *= map.scale;
  }
};

}  // namespace jetpinn::network

#pragma once

#include <cstddef>

#include "jets/taylor.hpp"
#include "network/network.hpp"

// The layers at one point, for any scalar and on any device. Jets lie neuron by neuron: channel c
// of neuron j is at j · channels + c.
namespace jetpinn::network {

/// The jet of neuron `j` before its activation.
template <class Real, class Input, class Scalar>
JETPINN_KERNEL_FUNCTION void affine_neuron(const Layer& layer, const Real* parameters, int channels,
                                           const Input* inputs, int j, Scalar* z) {
  const Real* weights = parameters + layer.offset + j;
  for (int channel = 0; channel < channels; ++channel) {
    Input sum(channel == 0 ? parameters[layer.bias_offset() + j] : Real(0));
    for (std::ptrdiff_t i = 0; i < layer.inputs; ++i) {
      sum += inputs[i * channels + channel] * weights[i * layer.outputs];
    }
    z[channel] = Scalar(sum);
  }
}

template <class Real, class Scalar>
JETPINN_KERNEL_FUNCTION void activate_neuron(const jets::Rule& rule, Activation activation,
                                             const Scalar* z, Scalar* value, Scalar* slope) {
  const auto f = jets::derivatives<Real>(activation, jets::tangent<Real>(activation, z[0]));
  jets::compose<Real>(rule, f, z, value, slope);
}

}  // namespace jetpinn::network

#include "network/forward_mode.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "jetpinn/detail/taylor.hpp"
#include "jets/dual.hpp"

namespace jetpinn::network {
namespace {

/// The jet of neuron `j` before its activation. Channel c of input i is at i · channels + c.
template <class Real, class Input, class Scalar>
void affine_neuron(const Layer& layer, const Real* parameters, int channels, const Input* inputs,
                   int j, Scalar* z) {
  const Real* weights = parameters + layer.offset + j;
  for (int channel = 0; channel < channels; ++channel) {
    Input sum(channel == 0 ? parameters[layer.bias_offset() + j] : Real(0));
    for (std::ptrdiff_t i = 0; i < layer.inputs; ++i) {
      sum += inputs[i * channels + channel] * weights[i * layer.outputs];
    }
    z[channel] = Scalar(sum);
  }
}

}  // namespace

template <class Real>
struct ForwardMode<Real>::Workspace {
  static constexpr int directions = 4 * simd::lanes<Real>;
  using Dual = jets::Dual<Real, directions>;

  const Network& network;
  std::vector<Real> parameters{};
  std::vector<Real> inputs{};
  std::vector<Dual> z{};
  std::vector<Dual> values{};
  std::vector<Dual> slope{};
  std::vector<Real> response{};
  std::vector<Real> adjoint{};
  std::vector<Real> product{};

  void resize(int channels) {
    const auto jets = static_cast<std::size_t>(network.widest()) * channels;
    inputs.resize(jets);
    z.resize(jets);
    values.resize(jets);
    slope.resize(channels);
    for (auto* jet : {&response, &adjoint, &product}) jet->resize(channels);
  }

  /// Leaves in `z` the last layer's jets, with their derivatives along the biases from `first` on.
  void propagate(const jets::Rule& rule, std::size_t seeded, int first) {
    const int channels = rule.channel_count();
    const Layer& start = network.layers[seeded];
    for (int j = 0; j < start.outputs; ++j) {
      affine_neuron(start, parameters.data(), channels, inputs.data(), j, &z[j * channels]);
      if (j >= first && j < first + directions) z[j * channels].v[j - first] = 1;
    }
    for (std::size_t next = seeded + 1; next < network.layers.size(); ++next) {
      const Layer& layer = network.layers[next];
      for (int i = 0; i < layer.inputs; ++i) {
        jets::activate<Real>(rule, network.activation, &z[i * channels], &values[i * channels],
                             slope.data());
      }
      for (int j = 0; j < layer.outputs; ++j) {
        affine_neuron(layer, parameters.data(), channels, values.data(), j, &z[j * channels]);
      }
    }
  }

  /// Contracts one direction of `z` with the output adjoints that start at `row`.
  void contract(const jets::Rule& rule, int direction, const PaddedMatrix<Real>& output_adjoints,
                int row, Real* result, std::ptrdiff_t stride) {
    const int channels = rule.channel_count();
    for (int c = 0; c < channels; ++c) result[c * stride] = 0;
    for (int output = 0; output < network.layers.back().outputs; ++output) {
      for (int c = 0; c < channels; ++c) {
        response[c] = z[output * channels + c].v[direction];
        adjoint[c] = output_adjoints.row(row + c)[output];
      }
      jets::multiply_transposed<Real>(rule, response.data(), adjoint.data(), product.data());
      for (int c = 0; c < channels; ++c) result[c * stride] += product[c];
    }
  }
};

template <class Real>
ForwardMode<Real>::ForwardMode(const Network& network)
    : workspace_(std::make_unique<Workspace>(Workspace{network})) {}

template <class Real>
ForwardMode<Real>::~ForwardMode() = default;

template <class Real>
void ForwardMode<Real>::load(const double* parameters) {
  workspace_->parameters.assign(parameters, parameters + workspace_->network.end());
}

template <class Real>
void ForwardMode<Real>::adjoints(const jets::Rule& rule, int layer, int points,
                                 const PaddedMatrix<Real>& inputs,
                                 const PaddedMatrix<Real>& output_adjoints,
                                 PaddedMatrix<Real>& result) {
  Workspace& work = *workspace_;
  const int channels = rule.channel_count();
  const Layer& seeded = work.network.layers[layer];
  work.resize(channels);
  for (int row = 0; row < points * channels; row += channels) {
    for (int i = 0; i < seeded.inputs; ++i) {
      for (int c = 0; c < channels; ++c) work.inputs[i * channels + c] = inputs.row(row + c)[i];
    }
    for (int j = 0; j < seeded.outputs; ++j) {
      const int direction = j % Workspace::directions;
      if (direction == 0) work.propagate(rule, layer, j);
      work.contract(rule, direction, output_adjoints, row, result.row(row) + j, result.stride());
    }
  }
}

template class ForwardMode<float>;
template class ForwardMode<double>;

}  // namespace jetpinn::network

#include "network/network.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::network {
namespace {

template <class Distribution>
void draw(double* first, double* last, Distribution distribution, std::mt19937_64& random) {
  std::generate(first, last, [&] { return distribution(random); });
}

std::uniform_real_distribution<double> symmetric(double limit) {
  return std::uniform_real_distribution<double>(-limit, limit);
}

/// Zero biases would put every transition at the origin, and make the network an odd function.
void spread_transitions(const Layer& layer, std::mt19937_64& random, double* parameters) {
  const double steepness = layer.inputs == 1 ? 2 : 1.5;
  for (int j = 0; j < layer.outputs; ++j) {
    double* column = parameters + layer.offset + j;
    double norm = 0;
    for (std::ptrdiff_t i = 0; i < layer.inputs; ++i) {
      norm = std::hypot(norm, column[i * layer.outputs]);
    }
    const double slope = steepness * (1 + symmetric(0.3)(random));
    for (std::ptrdiff_t i = 0; i < layer.inputs; ++i) column[i * layer.outputs] *= slope / norm;
    const double centre = (2.0 * j + 1) / layer.outputs - 1;
    parameters[layer.bias_offset() + j] = (column[0] > 0 ? -slope : slope) * centre;
  }
}

}  // namespace

Network::Network(const NetworkOptions& options, int output_count, std::ptrdiff_t offset)
    : features(options.features),
      activation(options.activation),
      bypass(options.bypass),
      outputs(output_count, {options.output}) {
  std::vector<int> widths = options.hidden;
  widths.push_back(output_count);
  int inputs = static_cast<int>(features.size());
  for (const int width : widths) {
    offset = layers.emplace_back(Layer{inputs, width, offset}).end();
    inputs = width;
  }
  if (!bypass.empty()) bypass_layer = {static_cast<int>(bypass.size()), output_count, offset};
}

int Network::widest() const {
  int width = 0;
  for (const Layer& layer : layers) width = std::max({width, layer.inputs, layer.outputs});
  return width;
}

void Network::initialize(Initialization scheme, std::mt19937_64& random, double* parameters) const {
  for (const Layer& layer : layers) {
    double* weights = parameters + layer.offset;
    double* biases = parameters + layer.bias_offset();
    const double glorot = std::sqrt(2.0 / (layer.inputs + layer.outputs));
    std::fill_n(biases, layer.outputs, 0.0);
    if (scheme == Initialization::fan_in_uniform) {
      draw(weights, parameters + layer.end(), symmetric(1 / std::sqrt(layer.inputs)), random);
    } else if (scheme == Initialization::glorot_uniform) {
      draw(weights, biases, symmetric(std::sqrt(3.0) * glorot), random);
    } else {
      draw(weights, biases, std::normal_distribution<double>(0, glorot), random);
    }
  }
  std::fill(parameters + layers.back().end(), parameters + end(), 0.0);
  if (scheme != Initialization::spread) return;
  spread_transitions(layers.front(), random, parameters);
  // A field starts close to its offset, which is the best guess there is.
  const Layer& last = layers.back();
  std::for_each(parameters + last.offset, parameters + last.end(), [](double& w) { w *= 0.1; });
}

void Network::inherit(const Network& narrower, const double* from, double* parameters) {
  outputs = narrower.outputs;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    const Layer& old = narrower.layers[l];
    const Layer& layer = layers[l];
    for (std::ptrdiff_t i = 0; i < layer.inputs; ++i) {
      for (int j = 0; j < old.outputs; ++j) {
        parameters[layer.offset + i * layer.outputs + j] =
            i < old.inputs ? from[old.offset + i * old.outputs + j] : 0;
      }
    }
    std::copy_n(from + old.bias_offset(), old.outputs, parameters + layer.bias_offset());
  }
  std::copy(from + narrower.layers.back().end(), from + narrower.end(),
            parameters + layers.back().end());
}

void Network::rescale(int output, double offset, double scale, double* parameters) {
  OutputMap& map = outputs[output];
  const Layer& last = layers.back();
  for (std::ptrdiff_t i = last.offset + output; i < end(); i += last.outputs) {
    parameters[i] *= map.scale / scale;
  }
  parameters[last.bias_offset() + output] += (map.offset - offset) / scale;
  map.offset = offset;
  map.scale = scale;
}

}  // namespace jetpinn::network

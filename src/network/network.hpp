#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <vector>

#include "jetpinn/detail/flat_network.hpp"
#include "jetpinn/network.hpp"

namespace jetpinn::network {

/// In the flat buffer: weights[inputs][outputs] from `offset`, then the biases.
struct Layer {
  int inputs = 0;
  int outputs = 0;
  std::ptrdiff_t offset = 0;

  [[nodiscard]] std::ptrdiff_t bias_offset() const {
    return offset + std::ptrdiff_t{inputs} * outputs;
  }
  [[nodiscard]] std::ptrdiff_t end() const { return bias_offset() + outputs; }
};

/// The shape of an MLP. Its parameters are a stretch of a flat buffer that someone else owns.
struct Network {
  std::vector<Feature> features;
  Activation activation = Activation::tanh;
  std::vector<Layer> layers;
  /// Features that `bypass_layer` adds to the last layer's outputs.
  std::vector<Feature> bypass;
  std::optional<Layer> bypass_layer;
  std::vector<OutputMap> outputs;

  Network(const NetworkOptions& options, int output_count, std::ptrdiff_t offset);

  [[nodiscard]] std::ptrdiff_t begin() const { return layers.front().offset; }
  [[nodiscard]] std::ptrdiff_t end() const { return bypass_layer.value_or(layers.back()).end(); }
  [[nodiscard]] int widest() const;

  void initialize(Initialization scheme, std::mt19937_64& random, double* parameters) const;
  /// Takes over the weights of a narrower network of the same depth. The fields stay the same,
  /// and the extra neurons keep their own incoming weights.
  void inherit(const Network& narrower, const double* from, double* parameters);
  /// Changes an output's offset and scale, and the last layer so that the field stays the same.
  void rescale(int output, double offset, double scale, double* parameters);
};

}  // namespace jetpinn::network

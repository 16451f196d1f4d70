#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "geometry/landmarks.hpp"
#include "jetpinn/problem.hpp"
#include "network/network.hpp"

namespace jetpinn::problem {

/// Maps the whole real line onto an unknown's open interval, so that no optimiser needs bounds.
struct UnknownMap {
  Bounds bounds;
  /// For a free unknown, its value for each unit of the parameter.
  double scale = 1;

  [[nodiscard]] bool is_free() const {
    return std::isinf(bounds.lower) && std::isinf(bounds.upper);
  }
  [[nodiscard]] double value(double parameter) const;
  [[nodiscard]] double slope(double parameter) const;
  [[nodiscard]] double parameter(double value) const;
};

struct FieldSlot {
  int network = 0;
  int output = 0;
  /// The size against which the field's errors are measured.
  double size = 1;
};

/// Networks and unknowns over one flat buffer: each network's weights, then the unknowns.
struct Model {
  std::vector<network::Network> networks;
  std::vector<FieldSlot> fields;
  std::vector<UnknownMap> unknowns;
  std::vector<double> parameters;
  /// Where the networks have features for a singularity, and so where points should crowd.
  std::vector<geometry::Landmark> landmarks;
  /// How often the automatic networks have been widened.
  int level = 0;
  /// The value of a `Smoothing`, relative to its field's size.
  double smoothing = 1e-3;

  [[nodiscard]] std::ptrdiff_t weight_count() const { return networks.back().end(); }
  [[nodiscard]] network::OutputMap& map(int field) {
    return networks[fields[field].network].outputs[fields[field].output];
  }
  [[nodiscard]] const network::OutputMap& map(int field) const {
    return networks[fields[field].network].outputs[fields[field].output];
  }
  [[nodiscard]] bool is_logarithmic(int field) const {
    return map(field).activation == Activation::exp;
  }
  /// The unknowns' values for these parameters, or for the model's own.
  [[nodiscard]] std::vector<double> unknown_values(const double* from = nullptr) const;
  /// Each unknown's derivative with respect to its parameter.
  [[nodiscard]] std::vector<double> unknown_slopes() const;
  void set_unknowns(const std::vector<double>& values);
};

}  // namespace jetpinn::problem

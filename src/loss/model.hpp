#pragma once

#include <cstddef>
#include <vector>

#include "geometry/landmarks.hpp"
#include "jetpinn/problem.hpp"
#include "network/network.hpp"
#include "problem/unknowns.hpp"

namespace jetpinn::loss {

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
  std::vector<problem::UnknownMap> unknowns;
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
  [[nodiscard]] problem::Unknowns own_unknowns() const;
  void set_unknowns(const std::vector<double>& values);
};

}  // namespace jetpinn::loss

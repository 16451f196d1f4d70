#pragma once

#include "jetpinn/derivative.hpp"
#include "jetpinn/detail/rule.hpp"

namespace jetpinn::network {

/// A layer's jets on a tile: row p · channels + c holds channel c of every neuron at point p.
struct TileShape {
  int points = 0;
  int batches = 0;
  int stride = 0;
};

/// The Taylor rules applied to a whole tile, with neurons across the SIMD lanes.
template <class Real>
struct LayerRules {
  /// Takes z less its bias in `slopes`, and leaves f(z) in `values` and f′(z) in `slopes`.
  void (*activate)(const jets::Rule&, Activation, TileShape, const Real* bias, Real* values,
                   Real* slopes);
  /// Carries `adjoints` from f(z) to z, in place.
  void (*pull_back)(const jets::Rule&, TileShape, const Real* slopes, Real* adjoints);

  /// Common rules have unrolled code; any other runs from its tables.
  static LayerRules select(const jets::Rule& rule);
};

}  // namespace jetpinn::network

#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "jets/plan.hpp"
#include "loss/loss_term.hpp"
#include "loss/model.hpp"
#include "network/tile_pass.hpp"

namespace jetpinn::loss {

/// Which jets each term needs from which network.
struct Wiring {
  /// A network, read at the points or at their mirror images.
  struct Source {
    int network = 0;
    std::optional<Mirror> mirror;
    std::vector<jets::Plan> plans;

    /// Copies the points to where the network is read.
    void place(const double* points, std::ptrdiff_t count, int dimension, double* to) const;
  };
  /// An argument that is one element of a point's jets.
  struct Wire {
    int argument = 0;
    int element = 0;
  };
  struct Use {
    int source = 0;
    int plan = 0;
    int elements_per_point = 0;
    std::vector<Wire> wires;
  };
  struct Term {
    std::vector<Use> uses;
    int tile_points = 128;
    double flops_per_point = 200;
  };

  std::vector<Source> sources;
  std::vector<Term> terms;

  Wiring(const Model& model, const std::vector<LossTerm>& loss_terms);
};

}  // namespace jetpinn::loss

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "jets/plan.hpp"
#include "network/tile_pass.hpp"
#include "problem/loss_term.hpp"
#include "problem/model.hpp"

namespace jetpinn::problem {

/// Which jets each term needs from which network.
struct Wiring {
  /// A network, read at the points or at their mirror images.
  struct Source {
    int network = 0;
    std::optional<Mirror> mirror;
    std::vector<jets::Plan> plans;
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

/// One thread's share of a loss. It takes a tile of a term's points through the networks and the
/// formula, and the formula's partials back to the parameters.
class TermWorker {
 public:
  TermWorker(const Model& model, const Domain& domain, const std::vector<LossTerm>& terms,
             const Wiring& wiring, network::KernelOptions kernels);

  void load(const double* parameters, bool differentiate);
  /// Returns the tile's rows, which stay valid until the next call.
  const double* evaluate(int term, std::ptrdiff_t first, int count);
  /// Adds the gradient of the tile's weighted sum of rows to the one that the worker holds.
  void accumulate(const double* weights, double factor);
  void add_gradient_to(double* gradient) const;
  /// Adds the tile's Jacobian rows to `rows`, with `point_stride` between one point's and the
  /// next's.
  void add_jacobian_to(double* rows, std::ptrdiff_t point_stride);

  double loss = 0;

 private:
  void gather_fields(const Wiring::Use& use, const double* points);
  void gather_others(std::ptrdiff_t first);
  void call_formula(std::ptrdiff_t first);
  /// Turns `argument_adjoints_` into the adjoints of one network's jets.
  const double* scatter(const Wiring::Use& use);
  void add_unknown_adjoints_to(double* unknowns, std::ptrdiff_t point_stride) const;

  const Model& model_;
  const Domain& domain_;
  const std::vector<LossTerm>& terms_;
  const Wiring& wiring_;
  std::vector<std::unique_ptr<network::TilePass>> passes_;
  std::vector<double> unknowns_, unknown_slopes_, unknown_gradient_;
  std::vector<double> mirrored_, jets_, arguments_, rows_, row_scales_, partials_;
  std::vector<double> argument_adjoints_;
  int term_ = 0;
  int count_ = 0;
};

}  // namespace jetpinn::problem

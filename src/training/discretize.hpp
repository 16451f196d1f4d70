#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "loss/loss_term.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

struct Sampling {
  /// For each equation; conditions get about as many as the side of that many.
  int points = 0;
  Layout layout = Layout::graded;
  std::uint64_t seed = 0;
  /// A term with more readings than this is thinned evenly; 0 keeps them all.
  std::ptrdiff_t most_readings = 0;
  /// Draw an equation's points more densely where its residual is large.
  bool follow_residual = false;
};

/// What `options` asks for, or else enough points for the model's size.
Sampling choose_sampling(const Problem& problem, const loss::Model& model, const Options& options);

/// The term on points, scaled so that its loss is its weight times its mean square.
loss::LossTerm place(const Domain& domain, const Term& term, const Sampling& sampling);

/// Factors on the rows, relative to those of the readings.
struct Weights {
  double physics = 1;
  double smoothness = 1e-3;
  /// Once the unknowns are close: the share of an equation's growth with them that is divided out.
  /// With what residual a network leaves, 0 biases them down and 1 biases them up.
  std::optional<double> guard{};
};

/// Every term, in order, with automatic scales.
std::vector<loss::LossTerm> scaled_terms(const Problem& problem, const loss::Model& model,
                                         const Sampling& sampling, Weights weights = {});

}  // namespace jetpinn::training

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "problem/loss_term.hpp"
#include "problem/model.hpp"

namespace jetpinn::problem {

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
Sampling choose_sampling(const Problem& problem, const Model& model, const Options& options);

/// The term on points, scaled so that its loss is its weight times its mean square.
LossTerm place(const Domain& domain, const Term& term, const Sampling& sampling);

/// For each output, the size of an observation's readings.
std::vector<double> reading_sizes(const Term& observation);

/// Factors on the rows, relative to those of the readings.
struct Weights {
  double physics = 1;
  double smoothness = 1e-3;
  /// Once the unknowns are close: the share of an equation's growth with them that is divided out.
  /// With what residual a network leaves, 0 biases them down and 1 biases them up.
  std::optional<double> guard{};
};

/// Every term, in order, with automatic scales.
std::vector<LossTerm> scaled_terms(const Problem& problem, const Model& model,
                                   const Sampling& sampling, Weights weights = {});

}  // namespace jetpinn::problem

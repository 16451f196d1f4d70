#pragma once

#include <cstdint>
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
  std::ptrdiff_t most_readings = 4096;
};

/// What `options` asks for, or else enough points for the model's size.
Sampling choose_sampling(const Problem& problem, const Model& model, const Options& options,
                         int level);

/// The term on points, scaled so that its loss is its weight times its mean square.
LossTerm place(const Domain& domain, const Term& term, const Sampling& sampling);

/// For each output, the size of an observation's readings.
std::vector<double> reading_sizes(const Term& observation);

/// Every term with rows of order one, where the fields are wrong by their own size. All but the
/// readings are then multiplied by `physics_weight`.
std::vector<LossTerm> scaled_terms(const Problem& problem, const Model& model,
                                   const Sampling& sampling, double physics_weight);

}  // namespace jetpinn::problem

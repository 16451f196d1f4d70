#pragma once

#include <vector>

#include "analysis/structure.hpp"
#include "statistics/fit.hpp"
#include "training/optimizers.hpp"

namespace jetpinn::estimate {

struct NetworkSearch {
  /// The answer, then any different optima that fit about as well.
  std::vector<statistics::Fit> fits;
  /// The readings had to fix a whole function, so that weights and unknowns stayed in one fit.
  bool joint = false;
};

/// Tries several starts, and larger networks while the fit fails. `stages` ends with Gauss-Newton.
NetworkSearch search_with_network(const Problem& problem, const analysis::Structure& structure,
                                  const std::vector<Stage>& stages,
                                  training::Optimizers& optimizers);

/// The model of `Options::resume`, if that is one network for the whole domain.
const loss::Model* resumed_model(const Options& options);

/// The declared starts, or the unknowns of `Options::resume`.
std::vector<double> given_start(const Problem& problem, const Options& options);

}  // namespace jetpinn::estimate

#pragma once

#include <cstdint>
#include <string>

#include "analysis/structure.hpp"
#include "jetpinn/options.hpp"

namespace jetpinn::solver {

/// What will run.
struct Plan {
  enum class Estimator : std::uint8_t {
    patches,        ///< classical least squares, with patches as the forward solver
    network,        ///< a penalty fit, and then the same with the network; or a joint fit
    listed_stages,  ///< nothing but the user's stages
  };
  enum class Check : std::uint8_t {
    richer_patches,
    patches,          ///< a whole fit of their own
    fresh_points,     ///< the network's own estimate
    default_network,  ///< a fit by `Estimator::network`, itself checked on fresh points
  };

  Estimator estimator;
  Check check;
  std::string description;
  /// A sentence on a condition that the problem lacks, if that is why patches do not run.
  std::string lacking_condition{};
};

/// The plan that is left once patches in space have given up.
Plan without_patches(const Plan& plan);

/// The only place that chooses. Throws `InputError` if the options ask for what cannot be done.
Plan make_plan(const Problem& problem, const analysis::Structure& structure,
               const Options& options);

}  // namespace jetpinn::solver

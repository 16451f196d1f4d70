#pragma once

#include <memory>
#include <optional>

#include "jetpinn/solution.hpp"
#include "statistics/fit.hpp"

namespace jetpinn {

struct Solution::State {
  /// The declarations, without terms.
  Problem problem;
  std::shared_ptr<const forward::Approximation> fields;
  /// What error bars and sensitivities come from.
  std::optional<statistics::Fit> fit;
};

namespace solver {

Solution make_solution(const Problem& problem, std::shared_ptr<const forward::Approximation> fields,
                       std::optional<statistics::Fit> fit = std::nullopt);

}  // namespace solver
}  // namespace jetpinn

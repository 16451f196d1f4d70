#pragma once

#include <optional>
#include <vector>

#include "jetpinn/solution.hpp"
#include "solve/fit.hpp"

namespace jetpinn {

struct Solution::State {
  /// The declarations, without terms.
  Problem problem;
  std::vector<solver::Piece> pieces;
  /// What error bars and sensitivities come from.
  std::optional<solver::Fit> fit;
};

namespace solver {

Solution make_solution(const Problem& problem, std::vector<Piece> pieces, std::optional<Fit> fit);

}  // namespace solver
}  // namespace jetpinn

#pragma once

#include <memory>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn {

/// How well a formula is known, in the layout of its values.
struct Spread {
  /// Infinite where the readings do not determine the formula.
  std::vector<double> std_error;
  /// Half the width of the 95% band.
  std::vector<double> band;
  /// For each unknown, the total derivative with respect to it, with the fields following.
  std::vector<std::vector<double>> sensitivities;
  /// The band's ends. That of a field which is declared positive stays above zero.
  std::vector<double> lower{};
  std::vector<double> upper{};
};

/// The fitted fields and unknowns. Results hold each output at the first point, then at the next.
class Solution {
 public:
  struct State;

  Solution() = default;
  explicit Solution(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  [[nodiscard]] std::vector<double> evaluate(const Formula& formula, const Points& points) const;
  /// Only for a solution from `solve`.
  [[nodiscard]] Spread spread(const Formula& formula, const Points& points) const;

  [[nodiscard]] bool empty() const { return !state_; }
  /// The problem's domain, fields and unknowns, without its terms.
  [[nodiscard]] const Problem& declarations() const;
  [[nodiscard]] const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace jetpinn

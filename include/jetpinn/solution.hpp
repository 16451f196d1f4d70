#pragma once

#include <memory>
#include <vector>

#include "jetpinn/formula.hpp"
#include "jetpinn/points.hpp"

namespace jetpinn {

/// The fitted fields and unknowns. Results hold each output at the first point, then at the next.
class Solution {
 public:
  struct State;

  Solution() = default;
  explicit Solution(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  [[nodiscard]] std::vector<double> evaluate(const Formula& formula, const Points& points) const;
  /// Infinite where the readings do not determine the formula.
  [[nodiscard]] std::vector<double> std_error(const Formula& formula, const Points& points) const;
  /// Half the width of the 95% band.
  [[nodiscard]] std::vector<double> band(const Formula& formula, const Points& points) const;
  /// The total derivative with respect to an unknown, with the fields following it.
  [[nodiscard]] std::vector<double> sensitivity(const Formula& formula, Unknown unknown,
                                                const Points& points) const;

  [[nodiscard]] const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace jetpinn

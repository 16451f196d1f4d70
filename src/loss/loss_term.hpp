#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "jetpinn/formula.hpp"
#include "jetpinn/points.hpp"

namespace jetpinn::loss {

/// A formula on points. Each output at each point gives the row scale · (output − target).
struct LossTerm {
  std::string name;
  Formula formula;
  Points points;
  /// None, one for each output, or one for each row. A NaN makes its row zero.
  std::vector<double> targets{};
  /// None, or one for each output.
  std::vector<double> scales{};
  /// None, or a further factor for each point or for each row.
  std::vector<double> point_scales{};
  /// Add up each output's rows over the points.
  bool summed = false;

  [[nodiscard]] std::ptrdiff_t rows() const {
    return (summed ? 1 : points.size()) * formula.outputs();
  }
  [[nodiscard]] double scale(std::ptrdiff_t point, int output) const {
    const bool by_row = static_cast<std::ptrdiff_t>(point_scales.size()) > points.size();
    const double own = point_scales.empty()
                           ? 1
                           : point_scales[by_row ? point * formula.outputs() + output : point];
    return scales.empty() ? own : own * scales[output];
  }
  [[nodiscard]] double target(std::ptrdiff_t point, int output) const {
    if (targets.empty()) return 0;
    const std::ptrdiff_t outputs = formula.outputs();
    const bool by_row = static_cast<std::ptrdiff_t>(targets.size()) > outputs;
    return targets[by_row ? point * outputs + output : output];
  }
};

}  // namespace jetpinn::loss

#pragma once

#include "expression/program.hpp"

namespace jetpinn::expression {

struct Interval {
  double lower = 0;
  double upper = 0;

  [[nodiscard]] double width() const { return upper - lower; }
};

/// By interval arithmetic, bounds on every step's value for arguments within these. Each result is
/// widened by the share `rounding`, so that with ε/2 its width bounds the rounding error.
void enclose(const Program& program, const Interval* arguments, double rounding, Interval* results);

}  // namespace jetpinn::expression

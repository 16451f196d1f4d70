#pragma once

#include "expression/program.hpp"

namespace jetpinn::expression {

struct Interval {
  double lower = 0;
  double upper = 0;

  [[nodiscard]] double width() const { return upper - lower; }
};

/// By interval arithmetic, bounds on every step's value for arguments within these.
void enclose(const Program& program, const Interval* arguments, Interval* results);

/// Bounds on what rounding does to every step, given the steps' `values` at some arguments. The
/// arguments are rounded too, but no switch is thrown by that.
void enclose_rounding(const Program& program, const double* values, Interval* results);

}  // namespace jetpinn::expression

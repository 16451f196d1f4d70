#pragma once

#include <functional>

#include "space/geometry.hpp"

namespace jetpinn::space {

/// How many conditions the equations take at a physical point of the boundary, where `field` gives
/// the values that they read.
///
/// With its coefficients frozen there, the linearised system has solutions exp(s·t + i·k·x +
/// λ·n·x), for the roots λ of its symbol's determinant. Each root that decays inwards, at a fast
/// growth s and a short wave k along the boundary, needs a condition. That is one for heat, two for
/// a plate or a plane flow, and one for each characteristic that enters. It is 0 where the
/// equations degenerate.
int conditions_taken(const Geometry& geometry, const Point& point, const Direction& outward,
                     const std::function<double(const Argument&)>& field);

}  // namespace jetpinn::space

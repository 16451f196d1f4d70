#pragma once

#include <array>
#include <vector>

#include "jetpinn/solution.hpp"

/// The quantities, point after point: from a batched call, and from a kernel with a handle.
std::array<std::vector<double>, 2> predict_through_views(
    const jetpinn::Solution& solution, const std::vector<jetpinn::Field>& quantities,
    const jetpinn::Points& points);

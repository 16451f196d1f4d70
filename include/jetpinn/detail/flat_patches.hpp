#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "jetpinn/derivative.hpp"
#include "jetpinn/detail/portability.hpp"

namespace jetpinn::patches {

/// Calls `take(n, derivatives)` for the Legendre polynomials Pₙ(s) with n below `units`, where
/// derivatives[k] is the kth, up to `highest`. From (n + 1)Pₙ₊₁ = (2n + 1)sPₙ − nPₙ₋₁ and
/// Pₙ₊₁′ = Pₙ₋₁′ + (2n + 1)Pₙ.
template <class Real, class Take>
JETPINN_KERNEL_FUNCTION void for_each_legendre(Real s, int units, int highest, Take take) {
  std::array<Real, max_order + 1> previous{};
  std::array<Real, max_order + 1> present{1};
  for (int n = 0; n < units; ++n) {
    take(n, present);
    const Real odd = 2 * n + 1;
    for (int k = max_order; k > 0; --k) {
      if (k > highest) continue;
      const Real next = previous[k] + odd * present[k - 1];
      previous[k] = present[k];
      present[k] = next;
    }
    const Real per = Real(1) / (n + 1);
    const Real next = odd * per * s * present[0] - n * per * previous[0];
    previous[0] = present[0];
    present[0] = next;
  }
}

/// Patches along a line, as plain tables.
struct FlatPatches {
  /// A weighted sum of one field's derivatives.
  struct Pick {
    int field = 0;
    std::array<double, max_order + 1> weights{};
  };

  /// Each patch's lower end, then its half-width.
  const double* boxes = nullptr;
  /// By patch, field and unit.
  const double* weights = nullptr;
  const Pick* picks = nullptr;
  std::ptrdiff_t count = 0;
  int fields = 0;
  int units = 0;
  /// 0 unless the line is periodic.
  double period = 0;

  [[nodiscard]] JETPINN_KERNEL_FUNCTION double wrapped(double place) const {
    return period > 0 ? place - period * floor((place - boxes[0]) / period) : place;
  }

  /// The last patch that starts at the place or before it, or else the first.
  [[nodiscard]] JETPINN_KERNEL_FUNCTION std::ptrdiff_t owner(double place) const {
    std::ptrdiff_t first = 0;
    for (std::ptrdiff_t last = count; last - first > 1;) {
      const std::ptrdiff_t middle = (first + last) / 2;
      (boxes[2 * middle] <= place ? first : last) = middle;
    }
    return first;
  }

  /// Calls `take(unit, value)` with the pick's derivative of each unit of the patch.
  template <class Take>
  JETPINN_KERNEL_FUNCTION void for_each_unit(std::ptrdiff_t patch, double place, const Pick& pick,
                                             Take take) const {
    const double per_width = 1 / boxes[2 * patch + 1];
    const double s = (place - boxes[2 * patch]) * per_width - 1;
    int highest = max_order;
    while (highest > 0 && pick.weights[highest] == 0) --highest;
    for_each_legendre(s < -1  ? -1
                      : s > 1 ? 1
                              : s,
                      units, highest, [&](int n, const auto& unit) {
                        double sum = 0;
                        for (int k = highest; k >= 0; --k)
                          sum = sum * per_width + pick.weights[k] * unit[k];
                        take(n, sum);
                      });
  }

  [[nodiscard]] JETPINN_KERNEL_FUNCTION double value(std::ptrdiff_t patch, double place,
                                                     const Pick& pick) const {
    const double* own = weights + (patch * fields + pick.field) * units;
    double sum = 0;
    for_each_unit(patch, place, pick, [&](int n, double unit) { sum += own[n] * unit; });
    return sum;
  }
};

}  // namespace jetpinn::patches

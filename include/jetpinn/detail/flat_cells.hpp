#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "jetpinn/detail/flat_patches.hpp"

namespace jetpinn::space {

inline constexpr int highest_degree = 20;

/// Fields in two or more coordinates, as plain tables. A cell is the part of a patch that one
/// material fills, and has a sum of Legendre products for each field.
struct FlatCells {
  /// A step on the way to a point's cell. It leads to an earlier fork, or to ~cell, or `outside`.
  struct Fork {
    /// Or `curved`: then `place` is the index of a polynomial, whose sign decides.
    int axis = 0;
    int below = 0;
    int above = 0;
    double place = 0;
  };
  static constexpr int curved = -1;
  static constexpr int outside = std::numeric_limits<int>::min();

  /// One summand of a quantity.
  struct Pick {
    int quantity = 0;
    int field = 0;
    Partial partial;
  };

  const Fork* forks = nullptr;
  /// For each cell and axis, the centre and the half-width of its units' box.
  const double* frames = nullptr;
  /// By cell, field and unit.
  const double* weights = nullptr;
  /// For each curve, a frame and then its weights.
  const double* curves = nullptr;
  /// Of each unit.
  const MultiIndex* degrees = nullptr;
  const Pick* picks = nullptr;
  int pick_count = 0;
  int root = outside;
  int dimension = 0;
  int degree = 0;
  int units = 0;
  int fields = 0;
  std::array<double, max_coordinates> lower{};
  std::array<double, max_coordinates> length{};
  std::array<bool, max_coordinates> periodic{};

  using Place = std::array<double, max_coordinates>;

  [[nodiscard]] JETPINN_KERNEL_FUNCTION Place wrapped(const double* point) const {
    Place place{};
    for (int a = 0; a < dimension; ++a) {
      const double beyond = point[a] - lower[a];
      const bool wraps = periodic[a] && (beyond < 0 || beyond > length[a]);
      place[a] = point[a] - (wraps ? length[a] * floor(beyond / length[a]) : 0);
    }
    return place;
  }

  /// Calls `take(unit, value)` with a derivative of each unit of the frame.
  template <class Take>
  JETPINN_KERNEL_FUNCTION void for_each_unit(const double* frame, const Place& place,
                                             const MultiIndex& orders, Take take) const {
    // The tip of a cell may reach a little beyond its frame.
    constexpr double farthest = 1.05;
    std::array<std::array<double, highest_degree + 1>, max_coordinates> factors;
    for (int a = 0; a < dimension; ++a, frame += 2) {
      double scale = 1;
      for (int k = 0; k < orders[a]; ++k) scale /= frame[1];
      const double s = fmin(fmax((place[a] - frame[0]) / frame[1], -farthest), farthest);
      patches::for_each_legendre(s, degree + 1, orders[a], [&](int n, const auto& unit) {
        factors[a][n] = scale * unit[orders[a]];
      });
    }
    for (int unit = 0; unit < units; ++unit) {
      double product = factors[0][degrees[unit][0]] * factors[1][degrees[unit][1]];
      for (int a = 2; a < dimension; ++a) product *= factors[a][degrees[unit][a]];
      take(unit, product);
    }
  }

  [[nodiscard]] JETPINN_KERNEL_FUNCTION double sum(const double* frame, const double* own,
                                                   const Place& place,
                                                   const MultiIndex& orders) const {
    double total = 0;
    for_each_unit(frame, place, orders,
                  [&](int unit, double value) { total += own[unit] * value; });
    return total;
  }

  /// The cell of a point that lies in the domain, or that rounding has put just outside; or −1.
  [[nodiscard]] JETPINN_KERNEL_FUNCTION int owner(const Place& place) const {
    constexpr std::array<double, 4> steps{1e-13, 1e-9, 2e-5, 1e-3};
    int at = follow(place);
    int neighbours = 1;
    for (int a = 0; a < dimension; ++a) neighbours *= 3;
    for (int tried = 0; at == outside && tried < 4 * neighbours; ++tried) {
      Place moved = place;
      for (int a = 0, rest = tried; a < dimension; ++a, rest /= 3)
        moved[a] += ((rest + 1) % 3 - 1) * steps[tried / neighbours] * length[a];
      at = follow(moved);
    }
    return at == outside ? -1 : ~at;
  }

  [[nodiscard]] JETPINN_KERNEL_FUNCTION double value(int cell, const Place& place, int field,
                                                     const Partial& partial) const {
    if (cell < 0) return std::numeric_limits<double>::quiet_NaN();
    const std::ptrdiff_t at = cell;
    return partial.weight * sum(frames + at * 2 * dimension,
                                weights + (at * fields + field) * units, place, partial.orders);
  }

 private:
  [[nodiscard]] JETPINN_KERNEL_FUNCTION int follow(const Place& place) const {
    int at = root;
    while (at >= 0) {
      const Fork& fork = forks[at];
      bool above = false;
      if (fork.axis == curved) {
        const double* curve =
            curves + static_cast<std::ptrdiff_t>(fork.place) * (2 * dimension + units);
        above = sum(curve, curve + 2 * dimension, place, {}) >= 0;
      } else {
        above = place[fork.axis] >= fork.place;
      }
      at = above ? fork.above : fork.below;
    }
    return at;
  }
};

}  // namespace jetpinn::space

#pragma once

#include <array>
#include <cstdint>
#include <random>

#include "jetpinn/geometry.hpp"

namespace jetpinn::geometry {

/// Points of the unit cube in one of the layouts.
class UnitSequence {
 public:
  /// `count` is the number of points that a grid or Chebyshev set should come close to.
  UnitSequence(int dimension, long count, Layout layout, std::uint64_t seed);

  /// False for a grid or Chebyshev set, which is only right as a whole.
  [[nodiscard]] bool open_ended() const { return !fixed_set_; }
  [[nodiscard]] long size() const { return count_; }
  std::array<double, max_coordinates> next();

 private:
  int dimension_;
  long count_;
  Layout layout_;
  bool fixed_set_;
  long side_ = 1;
  long index_ = 0;
  std::mt19937_64 random_;
  std::array<double, max_coordinates> state_{};
  std::array<double, max_coordinates> step_{};
};

}  // namespace jetpinn::geometry

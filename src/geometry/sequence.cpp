#include "geometry/sequence.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/landmarks.hpp"

namespace jetpinn {

std::vector<double> evenly_spaced(double first, double last, int count) {
  std::vector<double> numbers(std::max(count, 0), last);
  for (int i = 0; i < count - 1; ++i) numbers[i] = first + (last - first) * i / (count - 1);
  return numbers;
}

namespace geometry {

UnitSequence::UnitSequence(int dimension, long count, Layout layout, std::uint64_t seed)
    : dimension_(dimension),
      count_(dimension == 0 ? 1 : count),
      layout_(layout),
      fixed_set_(dimension == 0 || layout == Layout::grid ||
                 (layout == Layout::graded && dimension == 1)),
      random_(seed) {
  if (layout == Layout::grid && dimension > 0) {
    side_ = std::max(2L, std::lround(std::pow(count, 1.0 / dimension)));
    count_ = std::lround(std::pow(side_, dimension));
  }
  // Roberts's Kronecker sequence steps by powers of the root of xᵈ⁺¹ = x + 1.
  double root = 2;
  for (int i = 0; i < 40; ++i) root = std::pow(1 + root, 1.0 / (dimension + 1));
  for (int axis = 0; axis < dimension; ++axis) {
    step_[axis] = std::pow(root, -(axis + 1));
    state_[axis] = std::uniform_real_distribution<double>()(random_);
  }
}

std::array<double, max_coordinates> UnitSequence::next() {
  long rest = index_++;
  for (int axis = 0; axis < dimension_; ++axis, rest /= side_) {
    double& u = state_[axis];
    if (layout_ == Layout::grid) {
      u = static_cast<double>(rest % side_) / static_cast<double>(side_ - 1);
    } else if (layout_ == Layout::random) {
      u = std::uniform_real_distribution<double>()(random_);
    } else if (fixed_set_) {
      // Chebyshev's roots leave out the ends, where equations are often singular.
      u = (1 - std::cos(pi * (static_cast<double>(rest) + 0.5) / static_cast<double>(count_))) / 2;
    } else {
      u += step_[axis];
      u -= std::floor(u);
    }
  }
  return state_;
}

}  // namespace geometry
}  // namespace jetpinn

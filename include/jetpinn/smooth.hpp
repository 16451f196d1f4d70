#pragma once

#include <cmath>

namespace jetpinn {

/// √a, made smooth and odd within `width` of 0, where the root's slope is infinite.
template <class Scalar>
Scalar smooth_sqrt(const Scalar& a, double width) {
  using std::sqrt;
  return a / sqrt(sqrt(a * a + width * width));
}

}  // namespace jetpinn

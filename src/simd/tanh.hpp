#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "simd/batch.hpp"

namespace jetpinn::simd {

/// Good to a few units in the last place, with one division and no conversion to integers. xsimd's
/// tanh and exp need more of both, and took up to a third of a narrow network's step.
///
/// With 2z = n·ln 2 + r, it adds the angles of tanh(n·ln 2 / 2) = (2ⁿ − 1)/(2ⁿ + 1) and of
/// tanh(r/2) = odd/even, a Padé approximant.
template <class Real>
Batch<Real> tanh(const Batch<Real>& z) {
  using Vector = Batch<Real>;
  using Limits = std::numeric_limits<Real>;
  constexpr bool is_single = std::is_same_v<Real, float>;
  constexpr int fraction_bits = Limits::digits - 1;
  constexpr Real ln2 = 0.693147180559945309;
  // Adding this rounds to a whole number, and leaves that number's exponent in the lowest bits.
  constexpr auto shifter =
      static_cast<Real>((std::int64_t{3} << (fraction_bits - 1)) + Limits::max_exponent - 1);
  const Vector saturated(40);

  // Whether min and max keep a NaN depends on xsimd's version.
  const Vector capped = xsimd::select(z + z > saturated, saturated, z + z);
  const Vector twice = xsimd::select(capped < -saturated, -saturated, capped);
  const Vector shifted = xsimd::fma(twice, Vector(1 / ln2), Vector(shifter));
  const Vector r = xsimd::fnma(shifted - shifter, Vector(ln2), twice);
  xsimd::batch<std::conditional_t<is_single, std::uint32_t, std::uint64_t>> bits;
  std::memcpy(static_cast<void*>(&bits), &shifted, sizeof bits);
  bits <<= fraction_bits;
  Vector power;
  std::memcpy(static_cast<void*>(&power), &bits, sizeof power);

  const Vector r2 = r * r;
  const Vector even = is_single ? 120 + 12 * r2 : 665280 + r2 * (75600 + r2 * (840 + r2));
  const Vector odd = r * (is_single ? 60 + r2 : 332640 + r2 * (10080 + 42 * r2));
  const Vector below = power - 1;
  const Vector above = power + 1;
  return (below * even + above * odd) / (above * even + below * odd);
}

}  // namespace jetpinn::simd

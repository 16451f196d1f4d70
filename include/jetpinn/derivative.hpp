#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace jetpinn {

inline constexpr int max_coordinates = 4;
inline constexpr int max_order = 4;

/// How often to differentiate along each coordinate: {2, 1} is ∂³/∂x²∂y.
using MultiIndex = std::array<int, max_coordinates>;

constexpr int total_order(const MultiIndex& orders) {
  int total = 0;
  for (const int order : orders) total += order;
  return total;
}

struct Partial {
  MultiIndex orders{};
  double weight = 1;

  bool operator==(const Partial& other) const {
    return orders == other.orders && weight == other.weight;
  }
};

/// A weighted sum of partial derivatives. However long, it travels as one channel.
using Derivative = std::vector<Partial>;

enum class Activation : std::uint8_t { identity, tanh, sin, sigmoid, exp };

}  // namespace jetpinn

#include "space/degree.hpp"

#include <algorithm>
#include <cmath>

#include "space/discretization.hpp"

namespace jetpinn::space {
namespace {

int order_of(const System& system) {
  int order = 0;
  for (const MultiIndex& orders : system.orders) order = std::max(order, std::ranges::max(orders));
  return order;
}

/// A high degree needs few patches, but each costs as the cube of its weights.
int usual_degree(const System& system, double goal) {
  constexpr int highest = 16;
  constexpr double weights_per_digit = 50;
  const int order = order_of(system);
  const int digits = std::max(static_cast<int>(std::lround(-std::log10(goal))), 3);
  const int lowest = std::max(order + 4, digits / 2 + 3);
  // Waves keep their errors for long, where diffusion forgets them.
  const bool has_waves =
      system.time >= 0 && std::ranges::any_of(system.orders, [&](const MultiIndex& own) {
        return own[system.time] > 1;
      });
  int degree = std::min(digits + order + (has_waves ? 9 : system.time < 0 ? 6 : 5), highest);
  while (degree > lowest &&
         static_cast<double>(system.field_count() * unit_count(system.dimension(), degree)) >
             weights_per_digit * std::max(digits, 4))
    --degree;
  return degree;
}

}  // namespace

int degree_for(const Geometry& geometry, double goal) {
  constexpr double patches_for_a_curve = 8;
  const System& system = geometry.system;
  const double many_weights = system.dimension() > 2 ? 1e4 : 3e4;
  double patches = 1;
  for (int axis = 0; axis < system.dimension(); ++axis)
    patches *= static_cast<double>(geometry.cuts[axis].size() - 1);
  patches += patches_for_a_curve * static_cast<double>(geometry.curved.size());
  patches *= system.field_count();
  int degree = usual_degree(system, goal);
  while (degree > order_of(system) + 4 &&
         patches * static_cast<double>(unit_count(system.dimension(), degree)) > many_weights)
    --degree;
  return degree;
}

}  // namespace jetpinn::space

#pragma once

#include <algorithm>
#include <array>

#include "jetpinn/detail/rule.hpp"

// The rules that have unrolled code, on the host and on a GPU.
namespace jetpinn::jets {

/// Pure derivatives up to these orders, and the Laplacian of the first `LaplacianAxes` axes.
template <int LaplacianAxes, int... Orders>
inline constexpr Rule common_rule = [] {
  Rule rule;
  constexpr MultiIndex highest{Orders...};
  for (int axis = 0; axis < max_coordinates; ++axis) {
    MultiIndex orders{};
    orders[axis] = highest[axis];
    rule.add_partial(orders);
  }
  if constexpr (LaplacianAxes > 0) {
    std::array<Partial, LaplacianAxes> laplacian{};
    for (int axis = 0; axis < LaplacianAxes; ++axis) laplacian[axis].orders[axis] = 2;
    rule.add_sum(laplacian);
  }
  return rule;
}();

/// The mixed second derivative of two axes, and the pure ones up to these orders.
template <int First, int Second>
inline constexpr Rule mixed_rule = [] {
  Rule rule;
  for (const MultiIndex& orders : {MultiIndex{First}, MultiIndex{1, 1}, MultiIndex{0, Second}}) {
    rule.add_partial(orders);
  }
  return rule;
}();

template <class... Unrolled>
struct RuleList {
  static constexpr int size = sizeof...(Unrolled);

  /// The rule's place in the list, or `size`.
  static int find(const Rule& rule) {
    const std::array<bool, size> same{Unrolled::matches(rule)...};
    return static_cast<int>(std::find(same.begin(), same.end(), true) - same.begin());
  }
  /// Calls `take` with the rule at this place, if there is one.
  template <class Take>
  JETPINN_KERNEL_FUNCTION static void visit(int place, Take take) {
    int next = 0;
    static_cast<void>(((place == next++ && (take(Unrolled()), true)) || ...));
  }
};

template <int LaplacianAxes, int... Orders>
using Pure = UnrolledRule<common_rule<LaplacianAxes, Orders...>>;
template <int First, int Second>
using Mixed = UnrolledRule<mixed_rule<First, Second>>;

using CommonRules =
    RuleList<Pure<0, 0>, Pure<0, 1>, Pure<0, 2>, Pure<0, 3>, Pure<0, 4>, Pure<0, 1, 1>,
             Pure<0, 2, 1>, Pure<0, 3, 1>, Pure<0, 2, 2>, Pure<0, 1, 1, 1>, Pure<2, 1, 1>,
             Pure<2, 1, 1, 1>, Pure<3, 1, 1, 1>, Mixed<1, 1>, Mixed<2, 2>>;

}  // namespace jetpinn::jets

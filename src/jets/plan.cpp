#include "jets/plan.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "jetpinn/error.hpp"

namespace jetpinn::jets {
namespace {

using AxisOrder = std::array<int, max_coordinates>;

bool is_sum(const Derivative& derivative) {
  return derivative.size() > 1 || derivative.front().weight != 1;
}

void validate(const Derivative& derivative) {
  if (derivative.empty()) throw InputError("a sum of derivatives has no parts");
  for (const Partial& part : derivative) {
    const int total = total_order(part.orders);
    if (total > max_order || *std::min_element(part.orders.begin(), part.orders.end()) < 0) {
      throw InputError(
          fmt::format("a derivative has order {}; orders run from 0 to {}", total, max_order));
    }
    if (total == 0 && is_sum(derivative)) {
      throw InputError("a sum of derivatives cannot hold the field's value; read that separately");
    }
  }
}

/// With the most differentiated axis first, u_t + u_xx has the same rule whichever comes first.
AxisOrder most_differentiated_first(const std::vector<Derivative>& wanted) {
  MultiIndex highest{};
  for (const Derivative& derivative : wanted) {
    for (const Partial& part : derivative) {
      for (int axis = 0; axis < max_coordinates; ++axis) {
        highest[axis] = std::max(highest[axis], part.orders[axis]);
      }
    }
  }
  AxisOrder axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::stable_sort(axes.begin(), axes.end(), [&](int a, int b) { return highest[a] > highest[b]; });
  return axes;
}

Derivative renumbered(Derivative derivative, const AxisOrder& axes) {
  for (Partial& part : derivative) {
    const MultiIndex orders = part.orders;
    for (int i = 0; i < max_coordinates; ++i) part.orders[i] = orders[axes[i]];
  }
  return derivative;
}

/// The partials that need channels of their own, in the order that `Rule` numbers them.
std::vector<MultiIndex> own_channels(const std::vector<Derivative>& wanted, const AxisOrder& axes) {
  std::vector<MultiIndex> partials;
  for (const Derivative& derivative : wanted) {
    for (const Partial& part : renumbered(derivative, axes)) {
      if (!is_sum(derivative)) partials.push_back(part.orders);
      for (int axis = 0; axis < max_coordinates; ++axis) {
        if (part.orders[axis] > 0) --partials.emplace_back(part.orders)[axis];
      }
    }
  }
  std::sort(partials.begin(), partials.end(), [](const MultiIndex& a, const MultiIndex& b) {
    return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  });
  return partials;
}

}  // namespace

Plan::Plan(const std::vector<Derivative>& wanted) {
  std::for_each(wanted.begin(), wanted.end(), validate);
  const AxisOrder axes = most_differentiated_first(wanted);
  auto rule = std::make_shared<Rule>();
  for (const MultiIndex& orders : own_channels(wanted, axes)) rule->add_partial(orders);
  for (int channel = 0; channel < rule->channel_count(); ++channel) {
    Partial part;
    for (int i = 0; i < max_coordinates; ++i) part.orders[axes[i]] = rule->orders(channel)[i];
    channels_.push_back({part});
  }
  for (const Derivative& derivative : wanted) {
    if (channel(derivative) < rule->channel_count()) continue;
    rule->add_sum(renumbered(derivative, axes));
    channels_.push_back(derivative);
  }
  rule_ = std::move(rule);
  if (!wanted.empty() && std::equal(wanted.begin() + 1, wanted.end(), wanted.begin())) {
    sole_wanted_ = channel(wanted.front());
  }
}

int Plan::channel(const Derivative& derivative) const {
  return static_cast<int>(std::find(channels_.begin(), channels_.end(), derivative) -
                          channels_.begin());
}

int order(const Derivative& derivative) {
  int highest = 0;
  for (const Partial& part : derivative) highest = std::max(highest, total_order(part.orders));
  return highest;
}

}  // namespace jetpinn::jets

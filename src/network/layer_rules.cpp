#include "network/layer_rules.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include "jetpinn/detail/taylor.hpp"
#include "jets/common_rules.hpp"
#include "simd/batch.hpp"
#include "simd/tanh.hpp"

namespace jetpinn::network {
namespace {

using jets::Rule;
using simd::Batch;
using simd::lanes;

template <class AnyRule>
decltype(auto) as(const Rule& rule) {
  if constexpr (std::is_same_v<AnyRule, Rule>) {
    return rule;
  } else {
    return AnyRule();
  }
}

/// Several batches as one scalar. A rule that runs from its tables reads each term once for all.
template <class Real, int Size>
struct Group {
  using Offsets = std::array<std::ptrdiff_t, Size>;

  std::array<Batch<Real>, Size> batches;

  template <class Make>
  static Group from(Make make) {
    Group group;
    for (int i = 0; i < Size; ++i) group.batches[i] = make(i);
    return group;
  }
  Group() = default;
  explicit Group(Real value) { batches.fill(Batch<Real>(value)); }
  Group(const Real* from, const Offsets& at) {
    for (int i = 0; i < Size; ++i) batches[i] = Batch<Real>::load_aligned(from + at[i]);
  }
  void store(Real* to, const Offsets& at) const {
    for (int i = 0; i < Size; ++i) batches[i].store_aligned(to + at[i]);
  }
  Group operator+(const Group& b) const {
    return from([&](int i) { return batches[i] + b.batches[i]; });
  }
  Group operator-(const Group& b) const {
    return from([&](int i) { return batches[i] - b.batches[i]; });
  }
  Group operator*(const Group& b) const {
    return from([&](int i) { return batches[i] * b.batches[i]; });
  }
  Group operator*(Real b) const {
    return from([&](int i) { return batches[i] * b; });
  }
  Group operator-() const {
    return from([&](int i) { return -batches[i]; });
  }
  void operator+=(const Group& b) { *this = *this + b; }
};

template <class Real, class AnyRule>
using Scalar = Group<Real, std::is_same_v<AnyRule, Rule> ? 4 : 1>;

template <class Real, class AnyRule>
struct Jet : std::array<Scalar<Real, AnyRule>, AnyRule::channel_capacity> {
  using Offsets = Scalar<Real, AnyRule>::Offsets;

  void load(const AnyRule& rule, const Real* from, const Offsets& at, std::ptrdiff_t stride) {
    (*this)[0] = {from, at};
    rule.for_each_derivative([&](int c) { (*this)[c] = {from + c * stride, at}; });
  }
  void store(const AnyRule& rule, Real* to, const Offsets& at, std::ptrdiff_t stride) const {
    (*this)[0].store(to, at);
    rule.for_each_derivative([&](int c) { (*this)[c].store(to + c * stride, at); });
  }
};

/// Calls `visit(offset, column)` with the offset of each batch of the value channel.
template <class Real, class Visit>
void for_each_batch(TileShape shape, int channels, Visit visit) {
  const int columns = shape.batches * lanes<Real>;
  for (std::ptrdiff_t point = 0; point < shape.points; ++point) {
    const std::ptrdiff_t row = point * channels * shape.stride;
    for (int column = 0; column < columns; column += lanes<Real>) visit(row + column, column);
  }
}

/// The same for groups of batches. The last group may name a batch twice.
template <class Real, class AnyRule, class Visit>
void for_each_group(const AnyRule& rule, TileShape shape, Visit visit) {
  typename Scalar<Real, AnyRule>::Offsets offsets{};
  std::size_t count = 0;
  for_each_batch<Real>(shape, rule.channel_count(), [&](std::ptrdiff_t at, int /*column*/) {
    offsets[count] = at;
    count = (count + 1) % offsets.size();
    if (count == 0) visit(offsets);
  });
  if (count == 0) return;
  std::fill(offsets.begin() + count, offsets.end(), offsets[0]);
  visit(offsets);
}

/// A loop of its own, so that the long dependency chains of many batches overlap.
template <class Real, Activation Kind>
[[gnu::flatten, gnu::noinline]] void activate_values(TileShape shape, int channels,
                                                     const Real* bias, Real* values, Real* slopes) {
  for_each_batch<Real>(shape, channels, [&](std::ptrdiff_t at, int column) {
    const auto z =
        Batch<Real>::load_aligned(slopes + at) + Batch<Real>::load_aligned(bias + column);
    const auto [value, slope] = Kind == Activation::tanh
                                    ? jets::tangent_of_tanh<Real>(simd::tanh<Real>(z))
                                    : jets::tangent<Real>(Kind, z);
    value.store_aligned(values + at);
    slope.store_aligned(slopes + at);
  });
}

template <class Real, class AnyRule, Activation Kind>
[[gnu::flatten]] void activate_as(const AnyRule& rule, TileShape shape, const Real* bias,
                                  Real* values, Real* slopes) {
  activate_values<Real, Kind>(shape, rule.channel_count(), bias, values, slopes);
  if (rule.channel_count() == 1) return;
  for_each_group<Real>(rule, shape, [&](const auto& at) {
    Jet<Real, AnyRule> z;
    Jet<Real, AnyRule> value;
    Jet<Real, AnyRule> slope;
    z.load(rule, slopes, at, shape.stride);
    const jets::Tangent<Scalar<Real, AnyRule>> tangent{{values, at}, z[0]};
    jets::compose<Real>(rule, jets::derivatives<Real>(Kind, tangent), z.data(), value.data(),
                        slope.data());
    value.store(rule, values, at, shape.stride);
    slope.store(rule, slopes, at, shape.stride);
  });
}

template <class Real, class AnyRule>
void activate(const Rule& table, Activation activation, TileShape shape, const Real* bias,
              Real* values, Real* slopes) {
  if (activation == Activation::sin) {
    activate_as<Real, AnyRule, Activation::sin>(as<AnyRule>(table), shape, bias, values, slopes);
  } else {
    activate_as<Real, AnyRule, Activation::tanh>(as<AnyRule>(table), shape, bias, values, slopes);
  }
}

template <class Real, class AnyRule>
[[gnu::flatten]] void pull_back(const Rule& table, TileShape shape, const Real* slopes,
                                Real* adjoints) {
  const auto& rule = as<AnyRule>(table);
  for_each_group<Real>(rule, shape, [&](const auto& at) {
    Jet<Real, AnyRule> slope;
    Jet<Real, AnyRule> adjoint;
    Jet<Real, AnyRule> result;
    slope.load(rule, slopes, at, shape.stride);
    adjoint.load(rule, adjoints, at, shape.stride);
    jets::multiply_transposed<Real>(rule, slope.data(), adjoint.data(), result.data());
    result.store(rule, adjoints, at, shape.stride);
  });
}

}  // namespace

template <class Real>
LayerRules<Real> LayerRules<Real>::select(const Rule& rule) {
  LayerRules rules{network::activate<Real, Rule>, network::pull_back<Real, Rule>};
  jets::CommonRules::visit(jets::CommonRules::find(rule), [&](auto unrolled) {
    using Unrolled = decltype(unrolled);
    rules = {network::activate<Real, Unrolled>, network::pull_back<Real, Unrolled>};
  });
  return rules;
}

template struct LayerRules<float>;
template struct LayerRules<double>;

}  // namespace jetpinn::network

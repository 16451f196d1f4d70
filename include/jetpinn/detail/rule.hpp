#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "jetpinn/derivative.hpp"
#include "jetpinn/detail/portability.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::jets {

/// The 70 partials up to order four in four coordinates, and room for sums.
inline constexpr int max_channels = 80;

/// One term of Faà di Bruno's formula: y[channel] += coefficient · f⁽ⁿ⁾ · z[factors[0]] ⋯, with n
/// the number of factors.
struct ChainTerm {
  double coefficient = 0;
  std::uint8_t channel = 0;
  std::uint8_t factor_count = 0;
  std::array<std::uint8_t, max_order> factors{};

  [[nodiscard]] constexpr bool same_monomial(const ChainTerm& other) const {
    bool same = channel == other.channel && factor_count == other.factor_count;
    for (int i = 0; i < max_order; ++i) same = same && factors[i] == other.factors[i];
    return same;
  }
};

/// One term of Leibniz's rule: (gh)[channel] += coefficient · g[left] · h[right].
struct ProductTerm {
  double coefficient = 0;
  std::uint8_t channel = 0;
  std::uint8_t left = 0;
  std::uint8_t right = 0;

  [[nodiscard]] constexpr bool same_monomial(const ProductTerm& other) const {
    return channel == other.channel && left == other.left && right == other.right;
  }
};

template <class Term>
struct TermList {
  static constexpr int capacity = 1024;
  std::array<Term, capacity> terms{};
  int size = 0;

  constexpr void merge(const Term& term) {
    for (int i = size - 1; i >= 0 && terms[i].channel == term.channel; --i) {
      if (terms[i].same_monomial(term)) {
        terms[i].coefficient += term.coefficient;
        return;
      }
    }
    if (size == capacity) throw InputError("one term reads too many sums of high derivatives");
    terms[size++] = term;
  }

  [[nodiscard]] bool operator==(const TermList& other) const {
    bool same = size == other.size;
    for (int i = 0; same && i < size; ++i) {
      same = terms[i].same_monomial(other.terms[i]) &&
             terms[i].coefficient == other.terms[i].coefficient;
    }
    return same;
  }
};

/// The chain and product rules of a set of channels, as tables. Channel 0 is the value. The terms
/// that involve the value or are linear in a channel are the same for every channel, and left out.
class Rule {
 public:
  /// Adds the partial, after every lower one that its rules need, and returns its channel.
  constexpr int add_partial(const MultiIndex& orders) {
    if (const int known = find(orders); known >= 0) return known;
    add_lower_partials(orders);
    const int channel = add_channel(orders);
    add_terms(channel, {orders, 1});
    return channel;
  }

  /// Adds one channel for a whole sum. Its parts get no channels of their own.
  template <class Partials>
  constexpr int add_sum(const Partials& parts) {
    for (const Partial& part : parts) add_lower_partials(part.orders);
    const int channel = add_channel({-1});
    for (const Partial& part : parts) add_terms(channel, part);
    return channel;
  }

  [[nodiscard]] JETPINN_KERNEL_FUNCTION constexpr int channel_count() const { return channels_; }
  [[nodiscard]] constexpr const MultiIndex& orders(int channel) const { return orders_[channel]; }
  [[nodiscard]] constexpr const TermList<ChainTerm>& chain() const { return chain_; }
  [[nodiscard]] constexpr const TermList<ProductTerm>& product() const { return product_; }

  static constexpr int channel_capacity = max_channels;

  template <class Visit>
  JETPINN_KERNEL_FUNCTION void for_each_derivative(Visit visit) const {
    for (int channel = 1; channel < channels_; ++channel) visit(channel);
  }
  template <class Visit>
  JETPINN_KERNEL_FUNCTION void for_each_chain_term(Visit visit) const {
    for (int i = 0; i < chain_.size; ++i) visit(chain_.terms[i]);
  }
  template <class Visit>
  JETPINN_KERNEL_FUNCTION void for_each_product_term(Visit visit) const {
    for (int i = 0; i < product_.size; ++i) visit(product_.terms[i]);
  }

  [[nodiscard]] bool operator==(const Rule& other) const {
    return channels_ == other.channels_ && chain_ == other.chain_ && product_ == other.product_;
  }

 private:
  [[nodiscard]] constexpr int find(const MultiIndex& orders) const {
    for (int channel = 0; channel < channels_; ++channel) {
      bool same = true;
      for (int axis = 0; axis < max_coordinates; ++axis) {
        same = same && orders_[channel][axis] == orders[axis];
      }
      if (same) return channel;
    }
    return -1;
  }

  constexpr int add_channel(const MultiIndex& orders) {
    if (channels_ == max_channels) throw InputError("one term reads too many sums of derivatives");
    orders_[channels_] = orders;
    return channels_++;
  }

  constexpr void add_lower_partials(const MultiIndex& orders) {
    for (int axis = max_coordinates - 1; axis >= 0; --axis) {
      if (orders[axis] == 0) continue;
      MultiIndex lower = orders;
      --lower[axis];
      add_partial(lower);
    }
  }

  /// Deals the single differentiations of `part` into groups in every possible way. Each partition
  /// is a term of the chain rule, and each partition in two gives two terms of the product rule.
  constexpr void add_terms(int channel, const Partial& part) {
    std::array<int, max_order> axes{};
    int order = 0;
    int deals = 1;
    for (int axis = 0; axis < max_coordinates; ++axis) {
      for (int i = 0; i < part.orders[axis]; ++i, deals *= max_order) axes[order++] = axis;
    }
    for (int deal = 0; deal < deals; ++deal) {
      std::array<MultiIndex, max_order> groups{};
      int group_count = 0;
      bool numbered_in_order = true;
      for (int i = 0, rest = deal; i < order; ++i, rest /= max_order) {
        const int group = rest % max_order;
        numbered_in_order = numbered_in_order && group <= group_count;
        if (group == group_count) ++group_count;
        ++groups[group][axes[i]];
      }
      if (numbered_in_order && group_count > 1) {
        add_partition(static_cast<std::uint8_t>(channel), part.weight, groups, group_count);
      }
    }
  }

  constexpr void add_partition(std::uint8_t channel, double weight,
                               const std::array<MultiIndex, max_order>& groups, int group_count) {
    ChainTerm term{weight, channel, static_cast<std::uint8_t>(group_count), {}};
    for (int i = 0; i < group_count; ++i) {
      const auto factor = static_cast<std::uint8_t>(find(groups[i]));
      int place = i;
      for (; place > 0 && term.factors[place - 1] > factor; --place) {
        term.factors[place] = term.factors[place - 1];
      }
      term.factors[place] = factor;
    }
    chain_.merge(term);
    if (group_count == 2) {
      product_.merge({weight, channel, term.factors[0], term.factors[1]});
      product_.merge({weight, channel, term.factors[1], term.factors[0]});
    }
  }

  int channels_ = 1;
  std::array<MultiIndex, max_channels> orders_{};
  TermList<ChainTerm> chain_;
  TermList<ProductTerm> product_;
};

/// A `Rule` known at compile time: its loops unroll, and a jet stays in registers.
template <const Rule& Table>
struct UnrolledRule {
  static constexpr int channel_capacity = Table.channel_count();

  static constexpr int channel_count() { return channel_capacity; }
  static bool matches(const Rule& rule) { return rule == Table; }

  template <class Visit>
  JETPINN_KERNEL_FUNCTION static void for_each_derivative(Visit visit) {
    unroll([&](auto i) { visit(i + 1); }, std::make_integer_sequence<int, channel_capacity - 1>());
  }
  template <class Visit>
  JETPINN_KERNEL_FUNCTION static void for_each_chain_term(Visit visit) {
    const auto at = [&](auto i) {
      constexpr ChainTerm term = chain_term(decltype(i)::value);
      visit(term);
    };
    unroll(at, std::make_integer_sequence<int, chain_size>());
  }
  template <class Visit>
  JETPINN_KERNEL_FUNCTION static void for_each_product_term(Visit visit) {
    const auto at = [&](auto i) {
      constexpr ProductTerm term = product_term(decltype(i)::value);
      visit(term);
    };
    unroll(at, std::make_integer_sequence<int, product_size>());
  }

 private:
  // A GPU's code cannot name the table, but takes constants that were made from it.
  static constexpr int chain_size = Table.chain().size;
  static constexpr int product_size = Table.product().size;
  static constexpr ChainTerm chain_term(int i) { return Table.chain().terms[i]; }
  static constexpr ProductTerm product_term(int i) { return Table.product().terms[i]; }

  template <class Visit, int... Index>
  JETPINN_KERNEL_FUNCTION static void unroll([[maybe_unused]] Visit visit,
                                             std::integer_sequence<int, Index...> /*all*/) {
    (visit(std::integral_constant<int, Index>()), ...);
  }
};

}  // namespace jetpinn::jets

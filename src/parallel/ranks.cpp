#include "parallel/ranks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::parallel {
namespace {

/// An error that all ranks are throwing.
class Announced : public InputError {
 public:
  using InputError::InputError;
};

void sum(double* values, std::ptrdiff_t count) {
  context().placement.ranks->sum(values, count);
}

/// The message of the first rank that has one.
std::string first_failure(const char* own) {
  constexpr std::size_t longest = 2000;
  std::vector<double> failed(rank_count());
  failed[rank()] = own != nullptr ? 1 : 0;
  sum(failed.data(), rank_count());
  const auto first = std::find(failed.begin(), failed.end(), 1.0) - failed.begin();
  std::vector<double> codes(longest);
  if (first == rank() && own != nullptr) {
    const std::string text = fmt::format("rank {}: {}", first, own).substr(0, longest - 1);
    std::copy(text.begin(), text.end(), codes.begin());
  }
  sum(codes.data(), longest);
  return {codes.begin(), std::find(codes.begin(), codes.end(), 0.0)};
}

/// `size` is that of the exchange to come.
void call_roll(std::ptrdiff_t size, const char* failure = nullptr) {
  const auto token = static_cast<double>(size % 4093);
  std::array<double, 3> sums{failure != nullptr ? 1.0 : 0.0, token, token * token};
  sum(sums.data(), sums.size());
  if (sums[0] > 0) {
    const std::string message = first_failure(failure);
    if (failure == nullptr) throw Announced(message);
  } else if (sums[1] * sums[1] != sums[2] * rank_count()) {
    throw Announced("the ranks are out of step; all need the same build and kind of processor");
  }
}

}  // namespace

int rank() {
  return context().placement.ranks ? context().placement.ranks->rank() : 0;
}

int rank_count() {
  return context().placement.ranks ? context().placement.ranks->size() : 1;
}

bool is_shared(double flops) {
  return flops > 4e6 && rank_count() > 1;
}

void sum_over_ranks(double* values, std::ptrdiff_t count) {
  if (rank_count() == 1) return;
  call_roll(count);
  sum(values, count);
}

std::vector<double> from_all_ranks(double own) {
  std::vector<double> values(rank_count());
  values[rank()] = own;
  sum_over_ranks(values.data(), rank_count());
  return values;
}

bool on_any_rank(bool own) {
  double votes = own ? 1 : 0;
  sum_over_ranks(&votes, 1);
  return votes > 0;
}

void together(const Context& context, const std::function<void()>& work) {
  const Scope scope(context);
  if (rank_count() == 1) {
    work();
    return;
  }
  try {
    work();
  } catch (const Announced&) {
    throw;
  } catch (const std::exception& error) {
    call_roll(0, error.what());
    throw;
  } catch (...) {
    call_roll(0, "an exception of an unknown type");
    throw;
  }
  call_roll(0);
}

void agree(std::size_t fingerprint, Context& context) {
  const std::vector<double> prints =
      from_all_ranks(static_cast<double>(fingerprint % (1ULL << 52)));
  if (!std::equal(prints.begin() + 1, prints.end(), prints.begin())) {
    throw InputError(
        "the ranks hold different problems or options; jetpinn::gather gives each all readings");
  }
  const std::vector<double> workers = from_all_ranks(worker_count(HUGE_VAL));
  context.most_workers = static_cast<int>(*std::min_element(workers.begin(), workers.end()));
}

}  // namespace jetpinn::parallel

#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "parallel/context.hpp"

// Every rank runs the whole solver and takes the same decisions; only long sums are shared out.
// Each exchange begins with a roll call, at which a rank that has failed says so.
namespace jetpinn::parallel {

int rank();
int rank_count();

/// Whether a job of this many floating-point operations repays an exchange.
bool is_shared(double flops);

void sum_over_ranks(double* values, std::ptrdiff_t count);
/// Each rank's value.
std::vector<double> from_all_ranks(double own);
bool on_any_rank(bool own);

/// Calls `work` in this context. If it throws on one rank, it throws on all.
void together(const Context& context, const std::function<void()>& work);

/// Within `together`: throws unless the fingerprint is the same on all ranks, and makes them use
/// equally many workers, since unequal ones would round differently and drift apart.
void agree(std::size_t fingerprint, Context& context);

}  // namespace jetpinn::parallel

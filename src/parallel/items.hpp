#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "parallel/context.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::parallel {

/// Calls `work(item)` for independent items of unequal cost, `flops` in all. Each runs on one
/// thread, unless it is the only one.
template <class Work>
void for_each_item(const char* label, std::size_t count, double flops, Work work) {
  const int workers = static_cast<int>(std::min<std::size_t>(worker_count(flops), count));
  if (workers <= 1) {
    for (std::size_t item = 0; item < count; ++item) work(item);
    return;
  }
  std::atomic<std::size_t> next = 0;
  for_each_worker(label, workers, [&](int /*worker*/) {
    const Context alone{{Device::host}, 1};
    const Scope scope(alone);
    for (std::size_t item = next++; item < count; item = next++) work(item);
  });
}

}  // namespace jetpinn::parallel

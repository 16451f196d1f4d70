#include "parallel/workers.hpp"

#include <algorithm>
#include <exception>
#include <mutex>

#include "parallel/spaces.hpp"

namespace jetpinn::parallel {

int worker_count(double flops) {
  // About five times what waking a thread costs.
  constexpr double flops_per_worker = 8e5;
  const double threads = std::min(host_space().concurrency(), context().most_workers);
  return static_cast<int>(std::clamp(flops / flops_per_worker, 1.0, threads));
}

void for_each_worker(const char* label, int count, const std::function<void(int)>& work) {
  if (count == 1) {
    work(0);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  int failed_worker = count;
  const auto guarded = [&](int worker) {
    try {
      work(worker);
    } catch (...) {
      const std::lock_guard<std::mutex> lock(mutex);
      if (worker > failed_worker) return;
      failed_worker = worker;
      failure = std::current_exception();
    }
  };
  const HostSpace host = host_space();
  Kokkos::parallel_for(label, Kokkos::RangePolicy<HostSpace>(host, 0, count, Kokkos::ChunkSize(1)),
                       guarded);
  host.fence();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace jetpinn::parallel

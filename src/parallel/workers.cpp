#include "parallel/workers.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <exception>
#include <mutex>

#include "parallel/contention.hpp"
#include "parallel/spaces.hpp"

namespace jetpinn::parallel {
namespace {

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

int worker_count(double flops) {
  // About five times what waking a thread costs.
  constexpr double flops_per_worker = 8e5;
  const double threads = std::min(host_space().concurrency(), context().most_workers);
  return static_cast<int>(std::clamp(flops / flops_per_worker, 1.0, threads));
}

void for_each_worker(const char* label, int count, const std::function<void(int)>& work) {
  thread_local Contention contention;
  const auto start = Contention::Clock::now();
  if (count == 1 || !contention.allows_threads(start)) {
    for (int worker = 0; worker < count; ++worker) work(worker);
    return;
  }
  std::atomic<double> busy = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  int failed_worker = count;
  const auto guarded = [&](int worker) {
    try {
      const double before = thread_seconds();
      work(worker);
      busy += thread_seconds() - before;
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
  contention.record(start, Contention::Clock::now(), Contention::Seconds(busy.load()));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace jetpinn::parallel

#pragma once

#include <functional>

// The host's threads, through Kokkos. This header hides it, so that the tile kernels are built by
// the host compiler even in a CUDA build.
namespace jetpinn::parallel {

/// How many workers a job of this many floating-point operations repays; at least one.
int worker_count(double flops);

/// Calls `work(worker)` for each worker below `count`, in one launch. Rethrows the exception of the
/// first worker that threw.
void for_each_worker(const char* label, int count, const std::function<void(int)>& work);

}  // namespace jetpinn::parallel

#pragma once

namespace jetpinn {

/// Starts Kokkos for a program that does not use it itself: make one at the top of `main`. Nothing
/// else in the library starts or stops Kokkos, so a host code that runs Kokkos needs no `Runtime`.
/// `OMP_NUM_THREADS` sets the number of threads.
class Runtime {
 public:
  Runtime();
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

}  // namespace jetpinn

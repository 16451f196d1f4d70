#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "jetpinn/problem.hpp"

namespace jetpinn {

/// Processes that solve one problem together. `jetpinn/mpi.hpp` makes one from an `MPI_Comm`, so
/// the library itself is tied to no MPI.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Replaces the values by their sums over all ranks, with the same bits on each.
  virtual void sum(double* values, std::ptrdiff_t count) const = 0;
};

/// Every rank's readings, in the order of the ranks. All must call it, and some may have none.
Readings gather(const std::shared_ptr<const Communicator>& ranks, const Readings& own);

enum class Device : std::uint8_t {
  automatic,  ///< the GPU, where a trial shows that it gives the same numbers sooner
  host,
  /// Always the GPU's kernels. Without CUDA they run on the host's threads, which only tests want.
  accelerator,
};

/// Whether the library was built with a Kokkos that has CUDA.
bool has_cuda();

/// Where the work is done.
struct Placement {
  Device device = Device::automatic;
  /// An instance of `Kokkos::DefaultHostExecutionSpace`; empty for the default one.
  std::any host_space{};
  /// An instance of `Kokkos::DefaultExecutionSpace`, such as a CUDA stream's; likewise.
  std::any device_space{};
  /// If set, every rank must make the same calls with the same problem and options.
  std::shared_ptr<const Communicator> ranks{};
};

}  // namespace jetpinn

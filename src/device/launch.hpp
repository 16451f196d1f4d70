#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

#include "device/memory.hpp"
#include "parallel/spaces.hpp"

namespace jetpinn::device {

inline constexpr int warp_lanes = 32;
inline constexpr int team_warps = 8;
/// The bound on registers lets a multiprocessor hold this many teams.
inline constexpr int resident_teams = 2;

using Teams = Kokkos::TeamPolicy<parallel::DeviceSpace,
                                 Kokkos::LaunchBounds<team_warps * warp_lanes, resident_teams>>;
using Team = Teams::member_type;

/// Kokkos looks at a launch's status only in its debug builds.
inline void check_launch([[maybe_unused]] const char* label) {
#ifdef KOKKOS_ENABLE_CUDA
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw std::runtime_error(std::string(label) + " failed: " + cudaGetErrorString(status));
  }
#endif
}

template <class Kernel>
void launch(const char* label, Index count, const Kernel& kernel) {
  using Policy = Kokkos::RangePolicy<parallel::DeviceSpace, Kokkos::IndexType<Index>>;
  Kokkos::parallel_for(label, Policy(parallel::device_space(), 0, count), kernel);
  check_launch(label);
}

/// A team's threads are warps, and their vector lanes CUDA's threads. On the host it is one thread.
template <class Kernel>
void launch_teams(const char* label, int count, const Kernel& kernel) {
  constexpr bool on_host = std::is_same_v<parallel::DeviceSpace, parallel::HostSpace>;
  const Teams teams(parallel::device_space(), count, on_host ? 1 : team_warps,
                    on_host ? 1 : warp_lanes);
  Kokkos::parallel_for(label, teams, kernel);
  check_launch(label);
}

}  // namespace jetpinn::device

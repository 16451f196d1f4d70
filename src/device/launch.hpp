#pragma once

#include "device/memory.hpp"
#include "parallel/spaces.hpp"

namespace jetpinn::device {

template <class Kernel>
void launch(const char* label, Index count, const Kernel& kernel) {
  using Policy = Kokkos::RangePolicy<parallel::DeviceSpace, Kokkos::IndexType<Index>>;
  Kokkos::parallel_for(label, Policy(parallel::device_space(), 0, count), kernel);
}

}  // namespace jetpinn::device

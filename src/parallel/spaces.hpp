#pragma once

#include <any>

#include <Kokkos_Core.hpp>

#include "jetpinn/error.hpp"
#include "parallel/context.hpp"

// The caller's execution spaces, for the few sources that see Kokkos.
namespace jetpinn::parallel {

using HostSpace = Kokkos::DefaultHostExecutionSpace;
using DeviceSpace = Kokkos::DefaultExecutionSpace;

template <class Space>
Space instance(const std::any& given) {
  if (!Kokkos::is_initialized()) {
    throw InputError("Kokkos is not running: make a jetpinn::Runtime at the top of main");
  }
  if (!given.has_value()) return Space();
  if (const auto* space = std::any_cast<Space>(&given)) return *space;
  throw InputError(
      "host_space must be a Kokkos::DefaultHostExecutionSpace, and device_space a "
      "Kokkos::DefaultExecutionSpace");
}

inline HostSpace host_space() {
  return instance<HostSpace>(context().placement.host_space);
}

inline DeviceSpace device_space() {
  return instance<DeviceSpace>(context().placement.device_space);
}

}  // namespace jetpinn::parallel

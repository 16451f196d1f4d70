#include "device/memory.hpp"

#include "device/launch.hpp"

namespace jetpinn {

bool has_cuda() {
  return !std::is_same_v<parallel::DeviceSpace, parallel::HostSpace>;
}

namespace device {
namespace {

using DeviceMemory = parallel::DeviceSpace::memory_space;
#ifdef KOKKOS_ENABLE_CUDA
using PinnedMemory = Kokkos::CudaHostPinnedSpace;
#else
using PinnedMemory = Kokkos::HostSpace;
#endif

template <class Space>
std::shared_ptr<void> allocate_in(std::size_t bytes) {
  const auto view = std::make_shared<Kokkos::View<char*, Space>>("jetpinn::buffer", bytes);
  // The zeros are written on the default instance, which the caller's does not wait for.
  parallel::DeviceSpace().fence();
  return {view, view->data()};
}

template <class Space>
Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged> bytes_at(const void* data, std::size_t bytes) {
  return Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>(
      static_cast<char*>(const_cast<void*>(data)), bytes);
}

struct CopyBlock {
  double* to;
  Index to_stride;
  const double* from;
  Index from_stride;
  Index columns;

  KOKKOS_FUNCTION void operator()(Index i) const {
    to[i / columns * to_stride + i % columns] = from[i / columns * from_stride + i % columns];
  }
};

}  // namespace

std::shared_ptr<void> allocate(Memory memory, std::size_t bytes) {
  return memory == Memory::device ? allocate_in<DeviceMemory>(bytes)
                                  : allocate_in<PinnedMemory>(bytes);
}

void upload(void* to_device, const void* from_host, std::size_t bytes) {
  Kokkos::deep_copy(parallel::device_space(), bytes_at<DeviceMemory>(to_device, bytes),
                    bytes_at<Kokkos::HostSpace>(from_host, bytes));
}

void download(void* to_host, const void* from_device, std::size_t bytes) {
  Kokkos::deep_copy(parallel::device_space(), bytes_at<Kokkos::HostSpace>(to_host, bytes),
                    bytes_at<DeviceMemory>(from_device, bytes));
}

void clear(void* on_device, std::size_t bytes) {
  Kokkos::deep_copy(parallel::device_space(), bytes_at<DeviceMemory>(on_device, bytes), char{0});
}

void wait() {
  parallel::device_space().fence();
}

#ifdef KOKKOS_ENABLE_CUDA
void* stream() {
  return parallel::device_space().cuda_stream();
}
#endif

void copy_block(double* to, Index to_stride, const double* from, Index from_stride, Index rows,
                Index columns) {
  launch("jetpinn::copy_block", rows * columns,
         CopyBlock{to, to_stride, from, from_stride, columns});
}

Capacity capacity() {
#ifdef KOKKOS_ENABLE_CUDA
  const int processors = parallel::device_space().cuda_device_prop().multiProcessorCount;
#else
  const int processors = parallel::device_space().concurrency();
#endif
  return {processors * resident_teams, processors * resident_teams * team_warps};
}

}  // namespace device
}  // namespace jetpinn

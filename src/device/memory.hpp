#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

// The device's memory and queue, behind plain pointers, so that only kernels go through nvcc. All
// work is queued in order on the context's device space, and may not be done before `wait`.
namespace jetpinn::device {

using Index = std::ptrdiff_t;

enum class Memory : std::uint8_t {
  device,
  pinned,  ///< the host's, which kernels read and write across the bus
};

/// Zeroed.
std::shared_ptr<void> allocate(Memory memory, std::size_t bytes);
void upload(void* to_device, const void* from_host, std::size_t bytes);
void download(void* to_host, const void* from_device, std::size_t bytes);
void clear(void* on_device, std::size_t bytes);
void wait();
/// The queue's cudaStream_t. Only a CUDA build has it.
void* stream();

template <class T, Memory Where = Memory::device>
class Buffer {
 public:
  /// Growing waits for the queue, and starts from zeros.
  T* reserve(Index size) {
    if (size > size_) {
      wait();
      block_.reset();
      block_ = allocate(Where, size * sizeof(T));
      size_ = size;
    }
    return data();
  }
  [[nodiscard]] T* data() const { return static_cast<T*>(block_.get()); }

 private:
  std::shared_ptr<void> block_;
  Index size_ = 0;
};

template <class T>
using Pinned = Buffer<T, Memory::pinned>;

/// `rows` runs of `columns` numbers. Either side may be device or pinned memory.
void copy_block(double* to, Index to_stride, const double* from, Index from_stride, Index rows,
                Index columns);

/// How many teams, and warps in them, the device holds at once.
struct Capacity {
  int teams = 0;
  int warps = 0;
};
Capacity capacity();

}  // namespace jetpinn::device

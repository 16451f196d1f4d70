#pragma once

// The Taylor rules include no Kokkos, so that the host compiler builds the tile kernels from the
// very code that nvcc builds for the device.
#ifdef __CUDACC__
#define JETPINN_KERNEL_FUNCTION __host__ __device__ inline
#else
#define JETPINN_KERNEL_FUNCTION inline
#endif

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(JETPINN_CUDA_HOST_COMPILER /usr/bin/g++ CACHE FILEPATH "A GCC that nvcc accepts")
endif()

# For a target whose sources see Kokkos, and so nvcc, which takes neither C++23 nor GCC 16.
function(jetpinn_compile_with_kokkos target)
  target_link_libraries(${target} PRIVATE Kokkos::kokkos)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 UNITY_BUILD OFF)
  if(Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA)
    target_compile_options(${target} PRIVATE "SHELL:-ccbin ${JETPINN_CUDA_HOST_COMPILER}")
  endif()
endfunction()

find_package(benchmark REQUIRED)

add_library(jetpinn_harness STATIC harness.cpp shapes.cpp)
target_link_libraries(jetpinn_harness PUBLIC jetpinn::jetpinn benchmark::benchmark)

add_executable(jetpinn_benchmarks main.cpp algebra.cpp interfaces.cpp lines.cpp space.cpp steps.cpp)
# CHOLMOD comes with Ceres, and is here only to be compared with.
find_library(CHOLMOD_LIBRARY cholmod REQUIRED)
find_path(CHOLMOD_INCLUDE_DIR cholmod.h PATH_SUFFIXES suitesparse REQUIRED)
target_include_directories(jetpinn_benchmarks SYSTEM PRIVATE ${CHOLMOD_INCLUDE_DIR})
target_link_libraries(jetpinn_benchmarks PRIVATE jetpinn_harness jetpinn_internal ${CHOLMOD_LIBRARY})

# A program of its own, so that LibTorch's threads and memory touch no other benchmark.
add_executable(jetpinn_tapes tapes/main.cpp tapes/jets.cpp)
target_link_libraries(jetpinn_tapes PRIVATE jetpinn_harness)
find_library(ADOLC_LIBRARY adolc)
if(ADOLC_LIBRARY)
  target_sources(jetpinn_tapes PRIVATE tapes/adolc.cpp)
  target_link_libraries(jetpinn_tapes PRIVATE ${ADOLC_LIBRARY})
  target_compile_definitions(jetpinn_tapes PRIVATE JETPINN_ADOLC)
endif()
# Torch's own CMake package would change the whole project's flags.
find_library(TORCH_LIBRARY torch_cpu)
find_library(C10_LIBRARY c10)
find_path(TORCH_INCLUDE_DIR ATen/ATen.h)
if(TORCH_LIBRARY AND C10_LIBRARY AND TORCH_INCLUDE_DIR)
  target_sources(jetpinn_tapes PRIVATE tapes/libtorch.cpp)
  # Clang takes the headers of Debian's LibTorch in no later standard.
  set_source_files_properties(tapes/libtorch.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)
  target_include_directories(jetpinn_tapes SYSTEM PRIVATE ${TORCH_INCLUDE_DIR})
  target_link_libraries(jetpinn_tapes PRIVATE ${TORCH_LIBRARY} ${C10_LIBRARY})
  target_compile_definitions(jetpinn_tapes PRIVATE JETPINN_LIBTORCH)
endif()

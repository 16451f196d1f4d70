# A project of its own: cmake -S examples -B DIR -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 4.4)
project(jetpinn_examples LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

if(NOT TARGET jetpinn::jetpinn)
  find_package(jetpinn REQUIRED)
endif()
add_executable(cooling cooling.cpp)
target_link_libraries(cooling PRIVATE jetpinn::jetpinn)

add_executable(sample_model sample_model.cpp)
target_link_libraries(sample_model PRIVATE jetpinn::inference)
jetpinn_compile_with_kokkos(sample_model)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  # The fit is a library of its own, so that Ceres's headers never go through nvcc.
  add_library(heat_fit STATIC heat/fit.cpp)
  target_link_libraries(heat_fit PUBLIC jetpinn::jetpinn)
  add_executable(heat heat/main.cpp)
  target_link_libraries(heat PRIVATE heat_fit MPI::MPI_CXX)
  jetpinn_compile_with_kokkos(heat)
endif()

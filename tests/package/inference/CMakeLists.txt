# A project that only evaluates models, on a machine that has no Ceres.
cmake_minimum_required(VERSION 4.4)
project(inference LANGUAGES CXX)

set(CMAKE_DISABLE_FIND_PACKAGE_Ceres ON)
find_package(jetpinn REQUIRED COMPONENTS inference)
add_executable(sample_model ../../../examples/sample_model.cpp)
target_link_libraries(sample_model PRIVATE jetpinn::inference)
jetpinn_compile_with_kokkos(sample_model)

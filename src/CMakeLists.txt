# Only these sources see Kokkos, so only they go through nvcc in a CUDA build.
add_library(jetpinn_kokkos OBJECT parallel/runtime.cpp parallel/workers.cpp)
target_link_libraries(jetpinn_kokkos PRIVATE Kokkos::kokkos)

file(GLOB sources CONFIGURE_DEPENDS
  geometry/*.cpp io/*.cpp jets/*.cpp language/*.cpp network/*.cpp optimize/*.cpp problem/*.cpp
  report/*.cpp solve/*.cpp)
add_library(jetpinn ${sources} $<TARGET_OBJECTS:jetpinn_kokkos>)
add_library(jetpinn::jetpinn ALIAS jetpinn)

# The library's own headers, and the flags that anything which includes them must share.
add_library(jetpinn_internal INTERFACE)
target_include_directories(jetpinn_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
# Debian's xsimd target links a library that it neither needs nor depends on.
target_include_directories(jetpinn_internal SYSTEM INTERFACE ${xsimd_INCLUDE_DIRS} ${STB_INCLUDE_DIR})
target_link_libraries(jetpinn_internal INTERFACE nlohmann_json::nlohmann_json Boost::boost)
# Eigen's allocator and layouts depend on -march. Under a private name, our instantiations are
# never merged with those in Ceres or in a consumer.
target_compile_definitions(jetpinn_internal INTERFACE Eigen=jetpinn_eigen EIGEN_DONT_PARALLELIZE)
target_compile_options(jetpinn_internal INTERFACE
  $<$<BOOL:${JETPINN_ARCH}>:-march=${JETPINN_ARCH}> -fno-math-errno -ffp-contract=fast)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns about its own AVX-512 intrinsics (its bug 105593).
  target_compile_options(jetpinn_internal INTERFACE -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

foreach(target jetpinn jetpinn_kokkos)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  jetpinn_warnings(${target})
endforeach()
target_link_libraries(jetpinn
  PUBLIC Ceres::ceres
  PRIVATE $<BUILD_INTERFACE:jetpinn_internal> fmt::fmt tomlplusplus::tomlplusplus
  INTERFACE $<LINK_ONLY:Kokkos::kokkos>)

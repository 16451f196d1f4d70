# Only these sources see Kokkos, so only they go through nvcc in a CUDA build.
set(kokkos_sources parallel/runtime.cpp parallel/workers.cpp device/kernels.cpp device/memory.cpp
  device/weight_kernels.cpp)
# Only these need Ceres's library, so the rest is enough for inference.
file(GLOB training_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} estimate/*.cpp verify/*.cpp)
list(APPEND training_sources optimize/lbfgs.cpp solve/solve.cpp solve/summarize.cpp solve/training_loss.cpp
  training/network_solver.cpp training/optimizers.cpp training/training.cpp)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(REMOVE_ITEM sources ${kokkos_sources} ${training_sources} device/blas_cuda.cpp device/blas_host.cpp)
if(Kokkos_ENABLE_CUDA)
  add_library(jetpinn_blas OBJECT device/blas_cuda.cpp)
  set(cuda_libraries $<LINK_ONLY:CUDA::cublas> $<LINK_ONLY:CUDA::cusolver>)
  target_link_libraries(jetpinn_blas PRIVATE CUDA::cublas CUDA::cusolver)
else()
  add_library(jetpinn_blas OBJECT device/blas_host.cpp)
endif()
target_link_libraries(jetpinn_blas PRIVATE jetpinn_internal)
set_target_properties(jetpinn_blas PROPERTIES POSITION_INDEPENDENT_CODE ON)
list(APPEND sources $<TARGET_OBJECTS:jetpinn_blas>)

add_library(jetpinn_kokkos OBJECT ${kokkos_sources})
add_library(jetpinn_inference ${sources} $<TARGET_OBJECTS:jetpinn_kokkos>)
add_library(jetpinn ${training_sources})
add_library(jetpinn::inference ALIAS jetpinn_inference)
add_library(jetpinn::jetpinn ALIAS jetpinn)
set_target_properties(jetpinn_inference PROPERTIES EXPORT_NAME inference)

# The library's own headers, and the flags that anything which includes them must share.
add_library(jetpinn_internal INTERFACE)
target_include_directories(jetpinn_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
# Debian's xsimd target links a library that it neither needs nor depends on.
target_include_directories(jetpinn_internal SYSTEM INTERFACE ${xsimd_INCLUDE_DIRS} ${STB_INCLUDE_DIR})
target_link_libraries(jetpinn_internal INTERFACE Eigen3::Eigen nlohmann_json::nlohmann_json Boost::boost)
# Eigen's allocator and layouts depend on -march. Under a private name, our instantiations are
# never merged with those in Ceres or in a consumer.
target_compile_definitions(jetpinn_internal INTERFACE Eigen=jetpinn_eigen EIGEN_DONT_PARALLELIZE
  BOOST_NO_CXX98_FUNCTION_BASE)
target_compile_options(jetpinn_internal INTERFACE
  $<$<BOOL:${JETPINN_ARCH}>:-march=${JETPINN_ARCH}> -fno-math-errno -ffp-contract=fast)
# Tuned for Zen, GCC reloads an operand for every multiply-add, and the Gram matrix loses a quarter.
target_compile_options(jetpinn_internal INTERFACE $<$<BOOL:${JETPINN_ARCH}>:-mtune=generic>)

foreach(target jetpinn jetpinn_inference jetpinn_kokkos)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()
jetpinn_compile_with_kokkos(jetpinn_kokkos)
target_include_directories(jetpinn_inference SYSTEM PRIVATE
  $<TARGET_PROPERTY:Ceres::ceres,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(jetpinn_inference
  PRIVATE $<BUILD_INTERFACE:jetpinn_internal> $<BUILD_INTERFACE:date::date> fmt::fmt
    tomlplusplus::tomlplusplus
  INTERFACE $<LINK_ONLY:Kokkos::kokkos> ${cuda_libraries})
target_link_libraries(jetpinn
  PUBLIC jetpinn_inference Ceres::ceres
  PRIVATE $<BUILD_INTERFACE:jetpinn_internal> fmt::fmt)

if(JETPINN_FUZZ)
  file(GLOB readers io/*.cpp language/*.cpp expression/*.cpp problem/problem.cpp report/model_file.cpp)
  set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

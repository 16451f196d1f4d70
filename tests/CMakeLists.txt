find_package(Catch2 REQUIRED)
configure_file(paths.hpp.in paths.hpp)
include_directories(${CMAKE_CURRENT_BINARY_DIR})

# The one test source that sees Kokkos, and so nvcc.
add_library(jetpinn_test_kernels OBJECT predict_through_views.cpp)
target_link_libraries(jetpinn_test_kernels PRIVATE jetpinn::inference)
jetpinn_compile_with_kokkos(jetpinn_test_kernels)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(jetpinn_tests main.cpp workspace.cpp tangle.cpp generator.cpp space_generator.cpp ${sources}
  $<TARGET_OBJECTS:jetpinn_test_kernels>)
target_link_libraries(jetpinn_tests PRIVATE jetpinn_front jetpinn_internal Catch2::Catch2)
# Boost's odeint copies its steppers' scratch arrays before it fills them.
target_compile_options(jetpinn_tests PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized>)
set(tags jets gradient device optimize geometry files language solve patches space generated units labs command cases plate
  cylinder cavity recipes examples)
if(MPI_CXX_FOUND)
  target_sources(jetpinn_tests PRIVATE ranks.cpp)
  target_link_libraries(jetpinn_tests PRIVATE MPI::MPI_CXX)
  list(APPEND tags mpi)
endif()
foreach(tag ${tags})
  add_test(NAME ${tag} COMMAND jetpinn_tests "[${tag}]")
endforeach()
# Groups run side by side, the longest first. Ranks and teams spin while they wait, so they run alone.
set_tests_properties(device PROPERTIES RUN_SERIAL ON)
set_tests_properties(cavity PROPERTIES COST 300)
if(MPI_CXX_FOUND)
  set_tests_properties(mpi PROPERTIES RUN_SERIAL ON)
endif()

# Without libFuzzer they are only compiled, so that they keep up with the library.
foreach(reader expression model table)
  if(JETPINN_FUZZ)
    add_executable(fuzz_${reader} fuzz/${reader}.cpp)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${reader} OBJECT fuzz/${reader}.cpp)
  endif()
  target_link_libraries(fuzz_${reader} PRIVATE jetpinn::inference jetpinn_internal)
endforeach()

if(JETPINN_INSTALL)
  add_test(NAME cpack COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/run cpack ${PROJECT_BINARY_DIR})
endif()

find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "device_test")
add_executable(jetpinn_tests ${sources})
target_link_libraries(jetpinn_tests PRIVATE jetpinn_front jetpinn_internal Catch2::Catch2)
target_compile_definitions(jetpinn_tests PRIVATE
  JETPINN_PROGRAMS="$<TARGET_FILE_DIR:jetpinn_command>" JETPINN_SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(jetpinn_tests PRIVATE -O1)
jetpinn_warnings(jetpinn_tests)

foreach(tag jets gradient optimize geometry files language solve labs command cases plate cylinder
    cavity recipes examples)
  add_test(NAME ${tag} COMMAND jetpinn_tests "[${tag}]")
endforeach()

add_executable(jetpinn_device_test device_test.cpp)
target_include_directories(jetpinn_device_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(jetpinn_device_test PRIVATE jetpinn::jetpinn Kokkos::kokkos)
jetpinn_warnings(jetpinn_device_test)
add_test(NAME device COMMAND jetpinn_device_test)
add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/run ${PROJECT_BINARY_DIR})

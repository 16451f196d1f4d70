find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

add_library(jetpinn_front STATIC front/command.cpp front/lab.cpp front/launch.cpp front/progress.cpp
  front/table_flags.cpp front/watch.cpp)
target_include_directories(jetpinn_front PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jetpinn_front PUBLIC jetpinn::jetpinn fmt::fmt Boost::boost CLI11::CLI11
  Threads::Threads)
target_compile_definitions(jetpinn_front PRIVATE JETPINN_VERSION=${PROJECT_VERSION})
if(MPI_CXX_FOUND)
  target_link_libraries(jetpinn_front PRIVATE MPI::MPI_CXX)
  target_compile_definitions(jetpinn_front PRIVATE JETPINN_MPI)
endif()

set(programs beam_inverse tank_inverse sir_inverse sprott_forward cylinder_inverse plate_inverse
  cavity_inverse)
foreach(program ${programs})
  add_executable(${program} ${program}.cpp)
endforeach()
add_executable(jetpinn_command jetpinn.cpp)
set_target_properties(jetpinn_command PROPERTIES OUTPUT_NAME jetpinn)
list(APPEND programs jetpinn_command)
foreach(program ${programs})
  target_link_libraries(${program} PRIVATE jetpinn_front)
endforeach()
set(jetpinn_programs ${programs} PARENT_SCOPE)

file(COPY flows/ DESTINATION ${PROJECT_BINARY_DIR}/share/jetpinn FILES_MATCHING PATTERN *.csv)

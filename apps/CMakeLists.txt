find_package(CLI11 REQUIRED)

add_library(jetpinn_front STATIC front/command.cpp front/lab.cpp front/progress.cpp)
target_include_directories(jetpinn_front PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jetpinn_front PUBLIC jetpinn::jetpinn fmt::fmt Boost::boost PRIVATE CLI11::CLI11)
jetpinn_warnings(jetpinn_front)

foreach(program beam_inverse tank_inverse sir_inverse sprott_forward cylinder_inverse
    plate_inverse cavity_inverse)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE jetpinn_front)
  jetpinn_warnings(${program})
  install(TARGETS ${program})
endforeach()

add_executable(jetpinn_command jetpinn.cpp)
set_target_properties(jetpinn_command PROPERTIES OUTPUT_NAME jetpinn)
target_link_libraries(jetpinn_command PRIVATE jetpinn_front CLI11::CLI11)
jetpinn_warnings(jetpinn_command)
install(TARGETS jetpinn_command)

file(COPY flows/ DESTINATION ${PROJECT_BINARY_DIR}/share/jetpinn FILES_MATCHING PATTERN *.csv)
install(DIRECTORY flows/ DESTINATION share/jetpinn FILES_MATCHING PATTERN *.csv)

add_executable(cooling ${PROJECT_SOURCE_DIR}/examples/cooling.cpp)
target_link_libraries(cooling PRIVATE jetpinn::jetpinn)
jetpinn_warnings(cooling)

cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

find_package(jetpinn REQUIRED)
add_executable(cooling ../../examples/cooling.cpp)
target_link_libraries(cooling PRIVATE jetpinn::jetpinn)

# A project that takes jetpinn from a git URL, and installs it with its programs.
cmake_minimum_required(VERSION 4.4)
project(fetching LANGUAGES CXX)

include(FetchContent)
set(JETPINN_BUILD_PROGRAMS ON CACHE BOOL "")
set(JETPINN_INSTALL ON CACHE BOOL "")
FetchContent_Declare(jetpinn GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(jetpinn)

add_executable(cooling ${jetpinn_SOURCE_DIR}/examples/cooling.cpp)
target_link_libraries(cooling PRIVATE jetpinn::jetpinn)

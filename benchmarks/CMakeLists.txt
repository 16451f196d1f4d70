find_package(benchmark REQUIRED)

add_executable(jetpinn_benchmarks main.cpp shapes.cpp steps.cpp)
target_link_libraries(jetpinn_benchmarks PRIVATE jetpinn::jetpinn benchmark::benchmark)

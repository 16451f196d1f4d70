#pragma once

#include <array>
#include <functional>
#include <string>
#include <utility>

#include <benchmark/benchmark.h>

#include "jetpinn/options.hpp"

namespace jetpinn::benchmarks {

inline constexpr std::array<std::pair<Precision, const char*>, 2> precisions{
    {{Precision::float32, "float32"}, {Precision::float64, "float64"}}};

/// Registers a benchmark that is timed by the wall clock, in milliseconds. Its counter
/// `peak_mb` is how far the memory rose above what the process held before.
void add(const std::string& name, const std::function<void(benchmark::State&)>& body);

/// Times `work`, after a first call that warms it up.
void time(benchmark::State& state, const std::function<void()>& work);

/// The whole of a `main`.
int run(int argc, char** argv, const std::function<void()>& register_all);

}  // namespace jetpinn::benchmarks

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

/// Registers a benchmark that is timed by the wall clock, in milliseconds.
void add(const std::string& name, const std::function<void(benchmark::State&)>& body);

void register_steps();

}  // namespace jetpinn::benchmarks

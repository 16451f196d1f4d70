#include "harness.hpp"

#include <malloc.h>
#include <fstream>

#include "jetpinn/runtime.hpp"

namespace jetpinn::benchmarks {
namespace {

double megabytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == key) status >> kilobytes;
  }
  return kilobytes * 1024 / 1e6;
}

}  // namespace

void add(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  const auto with_memory = [body](benchmark::State& state) {
    malloc_trim(0);
    // Resets the high-water mark.
    std::ofstream("/proc/self/clear_refs") << 5;
    const double before = megabytes("VmRSS:");
    body(state);
    state.counters["peak_mb"] = megabytes("VmHWM:") - before;
  };
  benchmark::RegisterBenchmark(name.c_str(), with_memory)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

void time(benchmark::State& state, const std::function<void()>& work) {
  work();
  while (state.KeepRunning()) work();
}

int run(int argc, char** argv, const std::function<void()>& register_all) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const Runtime runtime;
  register_all();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace jetpinn::benchmarks

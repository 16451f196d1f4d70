#include "jetpinn/runtime.hpp"
#include "suites.hpp"

void jetpinn::benchmarks::add(const std::string& name,
                              const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime()->Unit(benchmark::kMillisecond);
}

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const jetpinn::Runtime runtime;
  jetpinn::benchmarks::register_steps();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

#include "harness.hpp"
#include "suites.hpp"

int main(int argc, char** argv) {
  using namespace jetpinn::benchmarks;
  return run(argc, argv, [] {
    register_steps();
    register_algebra();
    register_interfaces();
    register_lines();
    register_space();
  });
}

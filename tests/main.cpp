#define CATCH_CONFIG_RUNNER
#include "testing.hpp"

#include "jetpinn/runtime.hpp"

int main(int argc, char** argv) {
  const jetpinn::Runtime runtime;
  return Catch::Session().run(argc, argv);
}

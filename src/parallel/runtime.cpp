#include "jetpinn/runtime.hpp"

#include <array>
#include <string>

#include <Kokkos_Core.hpp>

namespace jetpinn {

Runtime::Runtime() {
  // The argc form is the one that every Kokkos version takes.
  std::string program = "jetpinn";
  std::string quiet = "--kokkos-disable-warnings";
  std::array<char*, 3> arguments{program.data(), quiet.data(), nullptr};
  int count = 2;
  Kokkos::initialize(count, arguments.data());
}

Runtime::~Runtime() {
  Kokkos::finalize();
}

}  // namespace jetpinn

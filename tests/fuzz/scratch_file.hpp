#pragma once

#include <sys/mman.h>
#include <unistd.h>
#include <cstdlib>
#include <string>
#include <string_view>

/// The path of a file in memory that holds these bytes, until the next call for its number.
template <int Number = 0>
std::string scratch_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

#pragma once

#include <string>

/// A problem in two or more coordinates that was made from its solution, which is its reference.
struct Manufactured {
  std::string family;
  std::string file;
  /// If not, it has no solution, or many.
  bool is_well_posed = true;
};

Manufactured manufacture(int seed);

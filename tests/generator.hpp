#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

/// A random problem on a line, with a closed form for its field u.
struct Generated {
  enum class Posed : std::uint8_t { well, with_a_condition_missing, with_a_contradiction };

  std::string family;
  /// The problem file, and the tables that it names.
  std::map<std::string, std::string> files;
  Posed posed = Posed::well;
  std::function<double(double)> truth;
  /// Spread over the line, and close around each feature.
  std::vector<double> places;
};

/// Layers, pulses, stiffness, oscillations and loads, at random scales and offsets.
Generated generate(std::uint64_t seed);

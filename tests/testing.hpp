#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
inline auto mentions(const std::string& text) {
  return Catch::Matchers::ContainsSubstring(text);
}
#else
#include <catch2/catch.hpp>
inline auto mentions(const std::string& text) {
  return Catch::Matchers::Contains(text);
}
#endif

/// Within a relative distance, and no more.
inline Approx near(double value, double relative) {
  return Approx(value).epsilon(relative).margin(0).scale(0);
}

inline Approx within(double value, double distance) {
  return Approx(value).epsilon(0).margin(distance);
}

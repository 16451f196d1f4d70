#include "parallel/race.hpp"

#include <array>
#include <chrono>
#include <cmath>
#include <ranges>
#include <utility>

#include "parallel/ranks.hpp"

namespace jetpinn::parallel {

bool Race::is_due(double flops) {
  // Some ten times what it costs to set up the device's buffers. Work, unlike time, is the same on
  // every rank.
  constexpr double flops_before_trial = 1e10;
  flops_ += flops;
  return !is_decided_ && flops_ > flops_before_trial;
}

void Race::run(const Trial& trial, double tolerance) {
  const auto timed = [&](bool on_device) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<double> numbers = trial(on_device);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    return std::pair(std::move(numbers), seconds.count());
  };
  // The first call makes the buffers, and loads the kernels.
  trial(true);
  const auto [found, device_seconds] = timed(true);
  const auto [expected, host_seconds] = timed(false);
  std::array<double, 3> sums{host_seconds - device_seconds, 0, 0};
  auto& [gain, squared_norm, squared_distance] = sums;
  for (const auto [a, b] : std::views::zip(expected, found)) {
    squared_norm += a * a;
    squared_distance += (a - b) * (a - b);
  }
  sum_over_ranks(sums.data(), sums.size());
  flops_ = 0;
  // Where the host's numbers are undefined or all zero, there is nothing to compare.
  is_decided_ = std::isnormal(squared_norm);
  on_device_ = is_decided_ && gain > 0 && squared_distance <= tolerance * tolerance * squared_norm;
}

}  // namespace jetpinn::parallel

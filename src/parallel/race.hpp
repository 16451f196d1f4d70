#pragma once

#include <functional>
#include <vector>

#include "jetpinn/placement.hpp"

namespace jetpinn::parallel {

/// Chooses between host and device for work that is done again and again. Left to itself, it stays
/// on the host until a trial is worth its cost, and then moves only if the device gives the same
/// numbers, sooner. All ranks choose alike.
class Race {
 public:
  /// Does the work on the device or the host, and returns numbers that depend on all of it.
  using Trial = std::function<std::vector<double>(bool on_device)>;

  explicit Race(Device asked)
      : is_decided_(asked != Device::automatic), on_device_(asked == Device::accelerator) {}

  /// Counts this work's operations. True if it is time to `run`.
  bool is_due(double flops);
  /// `tolerance` is relative to the norm of the host's numbers.
  void run(const Trial& trial, double tolerance);
  [[nodiscard]] bool on_device() const { return on_device_; }

 private:
  bool is_decided_;
  bool on_device_;
  double flops_ = 0;
};

}  // namespace jetpinn::parallel

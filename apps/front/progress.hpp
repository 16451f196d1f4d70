#pragma once

#include <chrono>
#include <set>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"

namespace jetpinn::front {

/// Progress on standard error: one live line on a terminal, and a few plain lines elsewhere.
class ProgressLine {
 public:
  explicit ProgressLine(const Problem& problem);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  const Problem& problem_;
  bool live_;
  Clock::time_point began_ = Clock::now();
  double due_ = 0;
  std::set<Optimizer> announced_;
};

}  // namespace jetpinn::front

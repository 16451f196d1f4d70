#pragma once

#include <set>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"

namespace jetpinn::front {

/// Progress on standard error: one live line on a terminal, and elsewhere a plain line for each
/// optimiser and every few seconds.
class ProgressLine {
 public:
  explicit ProgressLine(const Problem& problem);

  /// If a line is due, at this many seconds into the run. Null before the first iteration.
  void show(double seconds, const Progress* progress);
  /// Takes a live line off the terminal.
  void clear() const;

 private:
  const Problem& problem_;
  bool live_;
  double due_ = 1;
  std::set<Optimizer> announced_;
};

}  // namespace jetpinn::front

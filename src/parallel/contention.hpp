#pragma once

#include <chrono>

namespace jetpinn::parallel {

/// Tells from past launches whether threads still pay. On a busy machine every launch waits for a
/// thread that has no core, while the others spin, and one thread alone is many times faster.
class Contention {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  [[nodiscard]] bool allows_threads(Clock::time_point now) const { return now >= resume_; }
  /// `busy` is the processor time of all the launch's workers together.
  void record(Clock::time_point start, Clock::time_point end, Seconds busy);

 private:
  /// A few of the scheduler's time slices, so that one hiccup changes nothing.
  static constexpr Seconds most_credit{0.02};
  /// Trying threads again costs about one time slice.
  static constexpr Seconds shortest_pause{0.03};
  static constexpr Seconds longest_pause{1.0};
  /// What the first launch after a pause may lose to threads that have gone to sleep.
  static constexpr Seconds waking{0.001};

  /// The time that threads have lately saved.
  Seconds credit_ = most_credit / 2;
  Seconds pause_ = shortest_pause;
  Clock::time_point resume_;
};

}  // namespace jetpinn::parallel

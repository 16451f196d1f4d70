#include "parallel/contention.hpp"

#include <algorithm>

namespace jetpinn::parallel {

void Contention::record(Clock::time_point start, Clock::time_point end, Seconds busy) {
  // Threads that gain less than this only take cores from others.
  constexpr double least_gain = 1.1;
  credit_ = std::min<Seconds>(credit_ + busy - least_gain * (end - start), most_credit);
  if (credit_ == most_credit) pause_ = shortest_pause;
  if (credit_ >= Seconds::zero()) return;
  resume_ = end + std::chrono::duration_cast<Clock::duration>(pause_);
  pause_ = std::min(2 * pause_, longest_pause);
  credit_ = waking;
}

}  // namespace jetpinn::parallel

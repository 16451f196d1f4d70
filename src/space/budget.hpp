#pragma once

#include <functional>

namespace jetpinn::space {

/// What one solve may spend. Work is counted, and not timed, so that results do not depend on
/// speed.
class Budget {
 public:
  /// `report` hears of all work, and gives false once the run is to stop.
  Budget(double flops, double bytes, std::function<bool(double flops)> report)
      : flops_(flops), bytes_(bytes), report_(std::move(report)) {}

  void spend(double flops) {
    spent_ += flops;
    is_interrupted_ = !report_(flops);
  }
  /// Whether there is room for a job. If not, `shortage` says so from then on.
  bool affords(double flops, double bytes) {
    if (bytes > bytes_) shortage_ = "memory";
    if (flops > left()) shortage_ = "work";
    is_short_ = is_short_ || bytes > bytes_ || flops > left();
    return !is_over();
  }
  /// Lets a solve go on with smaller jobs.
  void start_afresh() { is_short_ = false; }

  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] double left() const { return flops_ - spent_; }
  [[nodiscard]] double bytes() const { return bytes_; }
  [[nodiscard]] bool is_over() const { return is_interrupted_ || is_short_; }
  /// What has run out, or null.
  [[nodiscard]] const char* shortage() const { return shortage_; }

 private:
  double flops_;
  double bytes_;
  std::function<bool(double)> report_;
  double spent_ = 0;
  const char* shortage_ = nullptr;
  bool is_short_ = false;
  bool is_interrupted_ = false;
};

}  // namespace jetpinn::space

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "forward/approximation.hpp"
#include "jetpinn/summary.hpp"

namespace jetpinn::forward {

/// What one call of `solve` has done so far, and whether its caller wants it to go on.
class Record {
 public:
  using Snapshot = std::function<std::shared_ptr<const Approximation>()>;

  Record(const Problem& problem, const Options& options);

  /// For a check of `answer`. It is no stage, so progress goes on showing that answer.
  [[nodiscard]] Record for_check(const std::shared_ptr<const Approximation>& answer);

  /// Counts an iteration and reports it. False once the run is to stop.
  bool iterate(Optimizer optimizer, double loss, std::vector<double> unknowns,
               const Snapshot& snapshot);
  /// The same within a long iteration, without counting one.
  bool goes_on(std::vector<double> unknowns, const Snapshot& snapshot);
  /// Joins the last stage, if that is of the same optimiser.
  void add_stage(const StageReport& stage);
  void add_start(StartReport start) { starts_.push_back(std::move(start)); }
  void add_work(double multiply_adds) { work_ += multiply_adds; }
  /// For the progress that is shown: the fields' estimated error, and the work that a run may take.
  void set_error(double error);
  void set_budget(double multiply_adds) { budget_ = std::max(budget_, multiply_adds); }
  /// Whether another round of training fits in this budget or, if there is one, in the time limit.
  /// A run that ends here is judged like any other.
  bool affords(double multiply_adds);
  /// Whether the time limit leaves only enough to estimate the answer's error and to judge it.
  [[nodiscard]] bool time_is_short() const;
  /// A seed that no earlier call has given.
  std::uint64_t next_seed() { return seed_ + 0x9E3779B97F4A7C15ULL * seeds_drawn_++; }

  [[nodiscard]] bool interrupted() const { return interrupted_; }
  [[nodiscard]] bool out_of_time() const { return out_of_time_; }
  /// Budgets count work, so that results do not depend on speed.
  [[nodiscard]] double work() const { return work_; }
  void write_to(Summary& summary) const;

 private:
  using Clock = std::chrono::steady_clock;

  bool report(Progress progress, const Snapshot& snapshot);
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double budget_used() const;

  const Problem& problem_;
  std::function<bool(const Progress&)> progress_;
  std::uint64_t seed_;
  std::uint64_t seeds_drawn_ = 0;
  int iterations_;
  std::vector<StageReport> stages_;
  std::vector<StartReport> starts_;
  std::vector<Progress> history_;
  int history_stride_ = 1;
  Progress last_{Optimizer::gauss_newton, 0, 0, {}};
  double work_ = 0;
  double budget_ = 0;
  /// Of the listed stages, if each has a count.
  double planned_iterations_ = 0;
  std::optional<double> error_;
  Clock::time_point began_ = Clock::now();
  std::optional<double> time_limit_;
  /// In seconds: when `affords` was last asked, and the longest time between two such calls.
  std::optional<double> last_round_;
  double longest_round_ = 0;
  bool out_of_time_ = false;
  bool interrupted_ = false;
  /// For a check, the record of what it checks.
  Record* checked_ = nullptr;
  std::shared_ptr<const Approximation> answer_;
};

}  // namespace jetpinn::forward

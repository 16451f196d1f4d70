#include "forward/record.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "parallel/ranks.hpp"
#include "solve/solution_state.hpp"

namespace jetpinn::forward {

Record::Record(const Problem& problem, const Options& options)
    : problem_(problem),
      progress_(options.progress),
      seed_(options.seed),
      iterations_(options.resumed_iterations),
      time_limit_(options.time_limit) {
  for (const Stage& stage : options.stages)
    planned_iterations_ += stage.iterations > 0 ? stage.iterations : HUGE_VAL;
}

Record Record::for_check(const std::shared_ptr<const Approximation>& answer) {
  Options silent;
  silent.seed = seed_;
  silent.time_limit = time_limit_;
  Record check(problem_, silent);
  check.began_ = began_;
  check.checked_ = this;
  check.answer_ = answer;
  check.interrupted_ = interrupted_;
  return check;
}

double Record::seconds() const {
  return std::chrono::duration<double>(Clock::now() - began_).count();
}

double Record::budget_used() const {
  if (time_limit_) return seconds() < *time_limit_ ? seconds() / *time_limit_ : 1;
  const double of_work = budget_ > 0 ? work_ / budget_ : 0;
  const double of_iterations = planned_iterations_ > 0 ? iterations_ / planned_iterations_ : 0;
  return std::min(std::max(of_work, of_iterations), 1.0);
}

void Record::set_error(double error) {
  if (std::isfinite(error)) error_ = error;
}

bool Record::time_is_short() const {
  constexpr double share_for_training = 0.8;
  return time_limit_ && parallel::on_any_rank(seconds() > share_for_training * *time_limit_);
}

bool Record::affords(double multiply_adds) {
  // The next round may be on a wider network, and the answer has yet to be analysed.
  constexpr double rounds_in_reserve = 2;
  set_budget(multiply_adds);
  if (!time_limit_) return work_ <= multiply_adds;
  const double now = seconds();
  longest_round_ = std::max(longest_round_, now - last_round_.value_or(now));
  last_round_ = now;
  return !time_is_short() &&
         !parallel::on_any_rank(now + rounds_in_reserve * longest_round_ > *time_limit_);
}

bool Record::report(Progress progress, const Snapshot& snapshot) {
  const auto solution = [&] { return solver::make_solution(problem_, snapshot()); };
  progress.snapshot = std::cref(solution);
  progress.error = error_;
  progress.budget_used = budget_used();
  if (progress_ && !interrupted_) {
    const parallel::Scope alone;
    interrupted_ = !progress_(progress);
  }
  if (time_limit_) out_of_time_ = parallel::on_any_rank(seconds() >= *time_limit_);
  interrupted_ = parallel::on_any_rank(interrupted_) || out_of_time_;
  return !interrupted_;
}

bool Record::goes_on(std::vector<double> unknowns, const Snapshot& snapshot) {
  if (checked_ == nullptr)
    return report({last_.optimizer, iterations_, last_.loss, std::move(unknowns)}, snapshot);
  interrupted_ = !checked_->goes_on(answer_->unknowns().values(), [&] { return answer_; });
  return !interrupted_;
}

bool Record::iterate(Optimizer optimizer, double loss, std::vector<double> unknowns,
                     const Snapshot& snapshot) {
  constexpr std::size_t longest_history = 1024;
  constexpr int longest_stride = 1 << 20;
  last_ = {optimizer, ++iterations_, loss, unknowns};
  // Gauss-Newton's few iterations do most of the work, so they are not thinned with the others.
  if (iterations_ % history_stride_ == 0 || optimizer == Optimizer::gauss_newton)
    history_.push_back(last_);
  if (history_.size() == longest_history) {
    for (std::size_t i = 1; i < longest_history / 2; ++i) history_[i] = history_[2 * i];
    history_.resize(longest_history / 2);
    history_stride_ = std::min(2 * history_stride_, longest_stride);
  }
  return goes_on(std::move(unknowns), snapshot);
}

void Record::add_stage(const StageReport& stage) {
  const bool joins = !stages_.empty() && stages_.back().optimizer == stage.optimizer;
  const int before = joins ? stages_.back().iterations : 0;
  if (joins) stages_.pop_back();
  stages_.emplace_back(stage).iterations += before;
}

void Record::write_to(Summary& summary) const {
  summary.iterations = iterations_;
  summary.interrupted = interrupted_;
  summary.stages = stages_;
  summary.starts = starts_;
  summary.history = history_;
}

}  // namespace jetpinn::forward

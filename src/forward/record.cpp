#include "forward/record.hpp"

#include <algorithm>
#include <utility>

#include "parallel/ranks.hpp"
#include "solve/solution_state.hpp"

namespace jetpinn::forward {

Record Record::for_check(const std::shared_ptr<const Approximation>& answer) {
  Options silent;
  silent.seed = seed_;
  Record check(problem_, silent);
  check.checked_ = this;
  check.answer_ = answer;
  check.interrupted_ = interrupted_;
  return check;
}

bool Record::report(Progress progress, const Snapshot& snapshot) {
  const auto solution = [&] { return solver::make_solution(problem_, snapshot()); };
  progress.snapshot = std::cref(solution);
  if (progress_ && !interrupted_) {
    const parallel::Scope alone;
    interrupted_ = !progress_(progress);
  }
  interrupted_ = parallel::on_any_rank(interrupted_);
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

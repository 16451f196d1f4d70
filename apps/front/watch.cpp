#include "front/watch.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>

#include "front/launch.hpp"
#include "front/progress.hpp"
#include "jetpinn/solve.hpp"

namespace jetpinn::front {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Clock::time_point never = Clock::time_point::max();
/// A time limit counts from here, so that it covers the reading of the input.
const Clock::time_point program_start = Clock::now();
std::atomic<Clock::time_point> stop_requested = never;

/// A later signal ends the program at once. Launchers such as `timeout` deliver the first twice.
extern "C" void request_stop(int signal) {
  Clock::time_point first = never;
  if (stop_requested.compare_exchange_strong(first, Clock::now())) return;
  if (Clock::now() - first < std::chrono::milliseconds(500)) return;
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

double seconds_at(Clock::time_point time = Clock::now()) {
  return time == never ? HUGE_VAL : std::chrono::duration<double>(time - program_start).count();
}

class Watch {
 public:
  Watch(const Study& study, const OutputFolder* folder,
        const std::function<void(const Summary&)>& abandon)
      : study_(study), folder_(folder), abandon_(abandon) {}
  ~Watch() {
    {
      const std::lock_guard lock(mutex_);
      is_over_ = true;
    }
    wake_.notify_one();
    thread_.join();
    line_.clear();
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// On the solver's thread.
  void hear(const Progress& progress) {
    const std::lock_guard lock(mutex_);
    const int before = latest_ ? latest_->iteration : study_.options.resumed_iterations;
    if (stages_.empty() || stages_.back().optimizer != progress.optimizer)
      stages_.push_back({progress.optimizer, 0, 0, ""});
    stages_.back().iterations += progress.iteration - before;
    stages_.back().loss = progress.loss;
    latest_ = {progress.optimizer, progress.iteration,  progress.loss, progress.unknowns, {},
               progress.error,     progress.budget_used};
    // Rows a hundredth of the count apart keep the history short.
    if (history_.empty() || progress.iteration > 1.01 * history_.back().iteration)
      history_.push_back(*latest_);
    if (folder_ != nullptr) save(progress);
    line_.show(seconds_at(), &*latest_);
  }

 private:
  void save(const Progress& progress) {
    // In seconds, and as multiples of the time that one takes.
    constexpr double between_snapshots = 0.2;
    constexpr double between_checkpoints = 2;
    constexpr double thrift = 20;
    const double now = seconds_at();
    if (now < snapshot_due_) return;
    snapshot_ = progress.snapshot();
    snapshot_iteration_ = progress.iteration;
    snapshot_due_ = now + std::max(between_snapshots, thrift * (seconds_at() - now));
    if (now < checkpoint_due_) return;
    folder_->checkpoint(snapshot_, snapshot_iteration_);
    checkpoint_due_ = seconds_at() + between_checkpoints;
  }

  void run() {
    // In seconds: how long the solver has to stop by itself, with its best state.
    constexpr double grace = 0.4;
    const double limit = study_.options.time_limit.value_or(HUGE_VAL);
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, std::chrono::milliseconds(50), [&] { return is_over_; })) {
      const double now = seconds_at();
      if (latest_ && std::isfinite(limit)) latest_->budget_used = std::min(now / limit, 1.0);
      line_.show(now, latest_ ? &*latest_ : nullptr);
      const double signalled = seconds_at(stop_requested);
      if (now < std::min(limit, signalled) + grace) continue;
      line_.clear();
      abandon_(last_state(limit < signalled));
    }
  }

  [[nodiscard]] Summary last_state(bool by_time_limit) const {
    Summary summary;
    for (std::size_t k = 0; k < study_.problem.unknowns.size(); ++k) {
      const UnknownDeclaration& unknown = study_.problem.unknowns[k];
      summary.unknowns.push_back({unknown.name, latest_ && k < latest_->unknowns.size()
                                                    ? latest_->unknowns[k]
                                                    : unknown.start});
    }
    summary.method = latest_ ? "stopped within an iteration" : "stopped before the first iteration";
    summary.accuracy = latest_ ? latest_->error.value_or(HUGE_VAL) : HUGE_VAL;
    summary.stages = stages_;
    summary.history = history_;
    if (!stages_.empty()) summary.stages.back().stop_reason = "interrupted";
    summary.iterations = snapshot_iteration_;
    summary.seconds = seconds_at() - began_;
    summary.solution = snapshot_;
    mark_stopped(summary, by_time_limit);
    return summary;
  }

  const Study& study_;
  const OutputFolder* folder_;
  const std::function<void(const Summary&)>& abandon_;
  const double began_ = seconds_at();
  /// Guards all that follows, and the folder.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_over_ = false;
  ProgressLine line_{study_.problem};
  std::optional<Progress> latest_;
  std::vector<StageReport> stages_;
  std::vector<Progress> history_;
  Solution snapshot_;
  int snapshot_iteration_ = 0;
  double snapshot_due_ = 0;
  double checkpoint_due_ = 0;
  std::thread thread_{[this] { run(); }};
};

}  // namespace

Summary solve_watched(const Study& study, const OutputFolder* folder,
                      const std::function<void(const Summary&)>& abandon) {
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, request_stop));
  std::optional<Watch> watch;
  if (is_first_rank()) watch.emplace(study, folder, abandon);
  Options options = study.options;
  if (options.time_limit) options.time_limit = std::max(*options.time_limit - seconds_at(), 0.0);
  options.progress = [&](const Progress& progress) {
    if (watch) watch->hear(progress);
    return stop_requested.load() == never;
  };
  return solve(study.problem, options);
}

}  // namespace jetpinn::front

#include "forward/jobs.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "parallel/ranks.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::forward {

void run_jobs(const Problem& problem, int count, int workers, Record& record,
              const Record::Snapshot& standing, const std::function<void(int, Record&)>& job) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds between_reports(50);
  const auto report = [&] { return record.goes_on(standing()->unknowns().values(), standing); };
  const std::thread::id caller = std::this_thread::get_id();
  Clock::time_point last_report = Clock::now();
  std::atomic<bool> stopped = record.interrupted();
  const auto goes_on = [&] {
    if (std::this_thread::get_id() == caller && Clock::now() - last_report > between_reports) {
      last_report = Clock::now();
      if (!report()) stopped = true;
    }
    return !stopped;
  };
  Options options;
  options.progress = [&](const Progress& /*progress*/) { return goes_on(); };

  parallel::Context alone{parallel::context().placement, 1};
  alone.placement.ranks = nullptr;
  std::vector<double> work(count);
  std::vector<std::exception_ptr> failures(count);
  std::atomic<int> next = 0;
  std::atomic<int> done = 0;
  parallel::for_each_worker("jetpinn::jobs", std::clamp(count, 1, workers), [&](int /*worker*/) {
    const parallel::Scope scope(alone);
    for (int number = next++; number < count; number = next++, ++done) {
      Record own(problem, options);
      try {
        if (!goes_on()) own.goes_on({}, standing);
        job(number, own);
      } catch (...) {
        failures[number] = std::current_exception();
      }
      work[number] = own.work();
    }
    while (std::this_thread::get_id() == caller && done < count && goes_on())
      std::this_thread::yield();
  });
  for (int number = 0; number < count; ++number) {
    if (failures[number]) std::rethrow_exception(failures[number]);
    record.add_work(work[number]);
  }
  // The ranks may have heard of an interruption at different times.
  if (parallel::on_any_rank(stopped)) report();
}

}  // namespace jetpinn::forward

#pragma once

#include <functional>
#include <memory>

#include "forward/record.hpp"

namespace jetpinn::forward {

/// Calls `job(number, own record)` for each number below `count`, on this rank and up to `workers`
/// threads. Their work is added to `record`, which meanwhile shows the `standing` fields as its
/// progress, only ever on the calling thread. If it is interrupted, so are they.
void run_jobs(const Problem& problem, int count, int workers, Record& record,
              const Record::Snapshot& standing, const std::function<void(int, Record&)>& job);

}  // namespace jetpinn::forward

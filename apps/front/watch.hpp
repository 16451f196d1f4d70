#pragma once

#include <functional>

#include "jetpinn/output.hpp"

namespace jetpinn::front {

/// Solves with progress, checkpoints if there is a folder, and stops on Ctrl-C or at the time
/// limit.
///
/// One iteration can take many seconds, and nothing can safely unwind it. If it outlasts a stop,
/// another thread passes the last state to `abandon`, which must end the process.
Summary solve_watched(const Study& study, const OutputFolder* folder,
                      const std::function<void(const Summary&)>& abandon);

}  // namespace jetpinn::front

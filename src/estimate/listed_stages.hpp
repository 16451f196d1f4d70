#pragma once

#include <memory>

#include "forward/record.hpp"

namespace jetpinn::estimate {

/// Trains a network by nothing but the options' stages.
std::shared_ptr<const forward::Approximation> run_listed_stages(const Problem& problem,
                                                                const Options& options,
                                                                forward::Record& record);

}  // namespace jetpinn::estimate

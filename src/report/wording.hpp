#pragma once

#include <string>
#include <vector>

#include "jetpinn/output.hpp"

// The sentences that the terminal and the report share.
namespace jetpinn::report {

/// A value, to as many digits as its standard error warrants.
std::string rounded(double value, const Estimate& estimate);
std::string describe_interval(const Estimate& estimate);
/// On noise, correlations, other fits and the input.
std::vector<std::string> remarks(const Study& study, const Summary& summary);
std::string describe(const Advice& advice, const Problem& problem);

}  // namespace jetpinn::report

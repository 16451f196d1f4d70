#pragma once

#include <string>
#include <vector>

#include "forward/approximation.hpp"

namespace jetpinn::verify {

/// A sentence on the first of `Structure::limits` that the fields break by more than their relative
/// `error` explains; else nothing. They are tried all over their region, and at `telling` points.
std::string broken_limit(const std::vector<Term>& limits, const Domain& domain,
                         const forward::Approximation& fields, const Points& telling, double error);

}  // namespace jetpinn::verify

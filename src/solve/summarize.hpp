#pragma once

#include "forward/record.hpp"
#include "solve/plan.hpp"
#include "verify/evidence.hpp"

namespace jetpinn::solver {

/// The estimates with their uncertainty, the verdict, and the account of the run.
Summary summarize(const Problem& problem, const analysis::Structure& structure, const Plan& plan,
                  const verify::Evidence& evidence, const forward::Record& record);

}  // namespace jetpinn::solver

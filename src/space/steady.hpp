#pragma once

#include "space/attempt.hpp"

namespace jetpinn::space {

/// Solves on the whole domain at once, and halves patches until the error meets the goal.
Outcome solve_steady(const Attempt& attempt);

}  // namespace jetpinn::space

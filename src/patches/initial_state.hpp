#pragma once

#include <string>

#include "patches/patch.hpp"

namespace jetpinn::patches {

struct InitialState {
  /// A row for each slot. Its columns are the tangents up to the last unknown's, and then the free
  /// modes. The highest derivatives are only a guess, unless a condition reads one.
  Matrix slots;
  /// The condition or equation that could not be evaluated, and how; else empty.
  std::string undefined{};
};

/// Solves the conditions at the line's lower end by Gauss-Newton steps of least norm, so that what
/// they leave free stays as it was guessed.
InitialState initial_state(const Discretization& d, const Guess& guess);

}  // namespace jetpinn::patches

#pragma once

#include "space/rows.hpp"

namespace jetpinn::space {

/// What the equations and conditions say of the fields' sizes, before any solution does.
struct Expectation {
  /// From rows at zero fields, or at any others that have the right levels.
  explicit Expectation(const Rows& rows);

  Vector sizes;
  /// The change of each field's constant that would best meet the conditions on it alone.
  Vector levels;
  /// For each field, whether a condition or a source of its own keeps it from zero.
  std::vector<bool> is_driven;

  /// A field that is zero but for the others' errors, as a cross flow may be, is held against a
  /// small share of the size at which it would matter in the equations.
  [[nodiscard]] Vector floored(Vector measured, const Rows& rows) const;
};

}  // namespace jetpinn::space

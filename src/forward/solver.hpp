#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "forward/approximation.hpp"

namespace jetpinn::forward {

enum class Stop : std::uint8_t {
  paused,    ///< it has met its goal, or another call will come closer
  at_limit,  ///< more work would not lower the error, or is not worth its time
  failed,    ///< there are no usable fields
};

struct Result {
  std::shared_ptr<const Approximation> fields;
  /// The fields' estimated relative error, and the part of it that a response's correction lacks.
  double error = 0;
  double uncorrected_error = 0;
  Stop stop = Stop::paused;
  /// For `Stop::failed`: a sentence on what went wrong, and where.
  std::string failure{};
  /// What surplus conditions are missed by, relative to the fields' sizes, as rows of a response.
  /// They fix unknowns as exact readings would.
  Matrix constraints{};
  /// The largest miss that no change of the fields removes; and its condition and place, if known.
  double violation = 0;
  std::string violated{};
};

/// Solves the equations and conditions at fixed unknowns.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Works towards a relative error of `goal` in the fields.
  virtual Result solve(double goal) = 0;

  /// The next solve is a step away from an earlier one, in the unknowns' parameters and the free
  /// modes.
  virtual void move(const Result& from, const Vector& step) = 0;
};

}  // namespace jetpinn::forward

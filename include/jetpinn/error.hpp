#pragma once

#include <stdexcept>

namespace jetpinn {

/// A problem, option or file that cannot be used. Failing to converge is a `Verdict`, not an error.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace jetpinn

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "statistics/fit.hpp"

namespace jetpinn::verify {

/// An answer, and what a check has found out about it.
struct Evidence {
  std::shared_ptr<const forward::Approximation> answer;
  /// The best fit, which gives the error bars, and then other optima that fit about as well.
  std::vector<statistics::Fit> fits;
  /// The answer's relative error.
  double accuracy = 0;
  /// Why the answer is not the best fit's; empty if it is.
  std::string shortfall{};
  std::vector<std::string> notes{};

  [[nodiscard]] const statistics::Fit& fit() const { return fits.front(); }
};

}  // namespace jetpinn::verify

#pragma once

#include <functional>
#include <vector>

#include "optimize/objective.hpp"

namespace jetpinn::optimize {

struct AdamSettings {
  /// The parameters up to `end` that no earlier group holds.
  struct Group {
    Index end = 0;
    double rate = 1e-3;
  };

  int iterations = 1000;
  std::vector<Group> groups;
  /// The factor on the rates when this share of the iterations is done. Empty for constant rates.
  std::function<double(double)> schedule{};
};

Outcome adam(Objective& objective, const AdamSettings& settings, double* x, const Monitor& monitor);

}  // namespace jetpinn::optimize

#pragma once

#include <vector>

#include "jetpinn/formula.hpp"
#include "space/place_function.hpp"

namespace jetpinn::space {

/// Looks into a formula's coefficients for what their values at some points cannot show. No set of
/// points finds a source of any width, but interval arithmetic does.
class Scan {
 public:
  explicit Scan(const Formula& formula);

  /// The axes along which the box has to be halved, because a function may change far more within
  /// it than a Gauss grid of so many points a side shows. A change that is below `goal` times the
  /// function's change over the `whole` domain is let pass.
  [[nodiscard]] Axes unseen(const Box& box, const Box& whole, int points, double goal,
                            const std::vector<double>& unknowns) const;

 private:
  struct Watch {
    PlaceFunction function;
    Axes axes;
    /// It grows exponentially, so that only v/(1 + |v|) is compared.
    bool saturates = false;
  };

  std::vector<Watch> watched_;
};

}  // namespace jetpinn::space

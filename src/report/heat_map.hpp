#pragma once

#include <string>
#include <vector>

namespace jetpinn::report {

/// Maps values to colours: one hue if they have one sign, and two about zero otherwise.
class ColorScale {
 public:
  /// Leaves out the most extreme values, so that a singular point cannot wash out the rest.
  explicit ColorScale(std::vector<double> values);

  /// A PNG as a data URL. The values run row by row from the bottom.
  [[nodiscard]] std::string image(const std::vector<double>& values, int columns) const;

  double lowest = 0;
  double highest = 1;

 private:
  bool diverging_ = false;
};

}  // namespace jetpinn::report

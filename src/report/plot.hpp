#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jetpinn/geometry.hpp"

namespace jetpinn::report {

/// Text as it must stand in HTML.
std::string escaped(const std::string& text);

struct Series {
  enum class Style : std::uint8_t { line, dots, band };

  /// Shown in the legend, unless it is empty.
  std::string label;
  Style style = Style::line;
  int color = 0;
  std::vector<double> x;
  std::vector<double> y;
  /// A band reaches this far to either side of y.
  std::vector<double> width{};
};

/// Values on a grid, row by row from the bottom. NaN stays blank.
struct Raster {
  Range x;
  Range y;
  int columns = 0;
  std::vector<double> values;
};

struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series{};
  bool logarithmic = false;
  Raster raster{};

  /// An HTML figure with inline SVG.
  [[nodiscard]] std::string figure() const;
};

}  // namespace jetpinn::report

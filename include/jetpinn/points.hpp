#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

namespace jetpinn {

/// Points one after another, each with the problem's coordinates in the order they were declared.
struct Points {
  int dimension = 1;
  std::vector<double> coordinates;
  /// Outward unit normals in the same layout, on a boundary. Empty elsewhere.
  std::vector<double> normals;

  Points() = default;
  Points(int dimension_, std::vector<double> coordinates_)
      : dimension(dimension_), coordinates(std::move(coordinates_)) {}
  /// Points of a problem with one coordinate.
  Points(std::vector<double> positions) : coordinates(std::move(positions)) {}
  Points(std::initializer_list<double> positions) : coordinates(positions) {}

  [[nodiscard]] std::ptrdiff_t size() const {
    return static_cast<std::ptrdiff_t>(coordinates.size()) / dimension;
  }
  [[nodiscard]] const double* operator[](std::ptrdiff_t index) const {
    return coordinates.data() + index * dimension;
  }
  /// Appends a point of another set, with its normal if it has one.
  void append(const Points& other, std::ptrdiff_t index) {
    coordinates.insert(coordinates.end(), other[index], other[index + 1]);
    if (other.normals.empty()) return;
    const auto normal = other.normals.begin() + index * dimension;
    normals.insert(normals.end(), normal, normal + dimension);
  }
};

/// `count` numbers from `first` to `last`, both included.
std::vector<double> evenly_spaced(double first, double last, int count);

}  // namespace jetpinn

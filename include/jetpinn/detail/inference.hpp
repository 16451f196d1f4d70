#pragma once

#include <any>
#include <cstddef>
#include <vector>

#include "jetpinn/detail/flat_model.hpp"
#include "jetpinn/solution.hpp"

// The compiled half of jetpinn/kokkos.hpp.
namespace jetpinn::detail {

network::FlatModel flatten(const Solution& solution, const std::vector<Field>& quantities,
                           const network::Upload& to);

template <class Number>
struct Strided {
  Number* data = nullptr;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 0;

  JETPINN_KERNEL_FUNCTION Number& operator()(std::ptrdiff_t row, int column) const {
    return data[row * row_stride + column * column_stride];
  }
};

/// With the tile kernels, for a model of one piece.
void predict_on_host(const std::any& space, const Solution& solution,
                     const std::vector<Field>& quantities, const network::FlatModel& model,
                     std::ptrdiff_t count, Strided<const double> points, Strided<double> results);

}  // namespace jetpinn::detail

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <Kokkos_Core.hpp>

#include "jetpinn/detail/inference.hpp"
#include "jetpinn/error.hpp"

#if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
#error "jetpinn needs a Kokkos built with Kokkos_ENABLE_CUDA_CONSTEXPR=ON"
#endif

namespace jetpinn {

/// A fitted model's fields and their derivatives, for a code that runs Kokkos. A point outside the
/// coordinates' ranges gives NaN. In a kernel, each thread takes 16 bytes of stack for each unit of
/// `Capacity`; raise it if an error asks for more.
template <class Space = Kokkos::DefaultExecutionSpace, int Capacity = 1024>
class Predictor {
 public:
  /// For your own kernels. Capture it by value, and keep its `Predictor` until they have ended.
  class Handle {
   public:
    /// Reads the point's coordinates, and writes each quantity.
    KOKKOS_FUNCTION void operator()(const double* point, double* values) const {
      std::array<double, std::size_t{2} * Capacity> work;
      model_.evaluate(point, work.data(), [&](int q, double value) { values[q] = value; });
    }

   private:
    friend Predictor;
    network::FlatModel model_;
  };

  /// `quantities` are fields or their derivatives, such as {u, u.d(x), laplacian(u, {x, y})}.
  Predictor(const Space& space, Solution solution, std::vector<Field> quantities)
      : space_(space), solution_(std::move(solution)), quantities_(std::move(quantities)) {
    model_ = detail::flatten(solution_, quantities_, [&](const void* bytes, std::size_t size) {
      const Table& table = tables_.emplace_back("jetpinn::model", size);
      Kokkos::deep_copy(table,
                        Kokkos::View<const char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                            static_cast<const char*>(bytes), size));
      return table.data();
    });
  }

  [[nodiscard]] Handle handle() const {
    if (model_.largest_level > Capacity) {
      throw InputError("this model needs a Predictor with a Capacity of " +
                       std::to_string(model_.largest_level));
    }
    Handle result;
    result.model_ = model_;
    return result;
  }

  /// From points(i, coordinate) to results(i, quantity): Views of doubles in any layout. As with
  /// any Kokkos launch, fence the space before the host reads the results.
  template <class PointView, class ResultView>
  void operator()(const PointView& points, const ResultView& results) const {
    static_assert(reachable<PointView> && reachable<ResultView>,
                  "the Views need rank 2, in memory that the execution space can reach");
    if (points.extent_int(1) != model_.dimension || results.extent_int(1) != model_.quantities ||
        points.extent(0) != results.extent(0)) {
      throw InputError("the Views need a row for each point, with " +
                       std::to_string(model_.dimension) + " coordinates and " +
                       std::to_string(model_.quantities) + " results");
    }
    const auto count = static_cast<std::ptrdiff_t>(points.extent(0));
    if (std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace> && model_.pieces == 1) {
      space_.fence();
      detail::predict_on_host(space_, solution_, quantities_, model_, count,
                              strided<const double>(points), strided<double>(results));
      return;
    }
    Kokkos::parallel_for(
        "jetpinn::predict", Kokkos::RangePolicy<Space>(space_, 0, count),
        AtEachPoint{handle().model_, strided<const double>(points), strided<double>(results)});
  }

  /// Public only because CUDA asks that of a kernel's type.
  struct AtEachPoint {
    network::FlatModel model;
    detail::Strided<const double> points;
    detail::Strided<double> results;

    KOKKOS_FUNCTION void operator()(std::ptrdiff_t i) const {
      std::array<double, max_coordinates> point{};
      for (int axis = 0; axis < model.dimension; ++axis) point[axis] = points(i, axis);
      std::array<double, std::size_t{2} * Capacity> work;
      model.evaluate(point.data(), work.data(),
                     [&](int q, double value) { results(i, q) = value; });
    }
  };

 private:
  using Table = Kokkos::View<char*, typename Space::memory_space>;

  template <class View>
  static constexpr bool reachable =
      static_cast<int>(View::traits::rank) == 2 &&
      Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible;

  template <class Number, class View>
  static detail::Strided<Number> strided(const View& view) {
    return {view.data(), static_cast<std::ptrdiff_t>(view.stride(0)),
            static_cast<std::ptrdiff_t>(view.stride(1))};
  }

  Space space_;
  Solution solution_;
  std::vector<Field> quantities_;
  std::vector<Table> tables_;
  network::FlatModel model_;
};

}  // namespace jetpinn

#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <limits>

#include "jetpinn/detail/flat_cells.hpp"
#include "jetpinn/detail/flat_network.hpp"
#include "jetpinn/detail/flat_patches.hpp"

namespace jetpinn::network {

/// Copies bytes to where kernels will read them, and returns that place.
using Upload = std::function<const void*(const void* bytes, std::size_t size)>;

/// Some derivatives of a fitted model's fields, as plain tables.
struct FlatModel {
  struct Part {
    FlatNetwork network;
    const double* weights = nullptr;
  };
  /// Where among the parts' outputs a quantity is.
  struct Pick {
    int part = 0;
    int channel = 0;
    int output = 0;
  };

  /// If the model is of patches; it then has no pieces.
  patches::FlatPatches patches;
  space::FlatCells cells;
  /// Those of the first piece, then of the next. A piece holds up to its end on the first axis.
  const Part* parts = nullptr;
  const double* ends = nullptr;
  const Pick* picks = nullptr;
  int pieces = 0;
  int parts_per_piece = 0;
  int quantities = 0;
  int dimension = 0;
  /// The most numbers that one level's jets take.
  int largest_level = 0;
  std::array<double, max_coordinates> lower{};
  std::array<double, max_coordinates> upper{};

  [[nodiscard]] JETPINN_KERNEL_FUNCTION bool covers(const double* point) const {
    bool inside = true;
    for (int axis = 0; axis < dimension; ++axis) {
      inside = inside && point[axis] >= lower[axis] && point[axis] <= upper[axis];
    }
    return inside;
  }

  /// Calls `take(quantity, value)`. `work` has room for two of the largest level.
  template <class Take>
  JETPINN_KERNEL_FUNCTION void evaluate(const double* point, double* work, Take take) const {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    if (!covers(point)) {
      for (int q = 0; q < quantities; ++q) take(q, nan);
      return;
    }
    if (pieces == 0 && dimension > 1) {
      const space::FlatCells::Place place = cells.wrapped(point);
      const int cell = cells.owner(place);
      for (int q = 0, pick = 0; q < quantities; ++q) {
        double sum = 0;
        for (; pick < cells.pick_count && cells.picks[pick].quantity == q; ++pick)
          sum += cells.value(cell, place, cells.picks[pick].field, cells.picks[pick].partial);
        take(q, sum);
      }
      return;
    }
    if (pieces == 0) {
      const double place = patches.wrapped(point[0]);
      const std::ptrdiff_t patch = patches.owner(place);
      for (int q = 0; q < quantities; ++q) take(q, patches.value(patch, place, patches.picks[q]));
      return;
    }
    int piece = 0;
    while (piece + 1 < pieces && ends[piece] < point[0]) ++piece;
    for (int p = 0; p < parts_per_piece; ++p) {
      const Part& part = parts[piece * parts_per_piece + p];
      const double* outputs = run(part, point, work);
      for (int q = 0; q < quantities; ++q) {
        const Pick pick = picks[q];
        if (pick.part == p) take(q, outputs[pick.channel * part.network.stride + pick.output]);
      }
    }
  }

 private:
  JETPINN_KERNEL_FUNCTION const double* run(const Part& part, const double* point,
                                            double* work) const {
    const FlatNetwork& network = part.network;
    const auto level = [&](int l) { return work + (l % 2) * largest_level; };
    for (int l = 0; l <= network.depth; ++l) {
      for (int j = 0; j < network.levels[l].neurons; ++j) {
        Jet<double> z;
        Jet<double> value;
        Jet<double> slope;
        network.feed(l, j, level(l + 1), part.weights, z.data());
        if (l == network.depth) {
          network.output(*network.rule, j, z.data(), value.data(), slope.data());
        } else {
          jets::activate<double>(*network.rule, network.activation, z.data(), value.data(),
                                 slope.data());
        }
        for (int c = 0; c < network.channels; ++c) level(l)[c * network.stride + j] = value[c];
      }
      for (int j = network.levels[l].neurons; j < network.levels[l].columns; ++j) {
        network.feature(l, j, point, level(l) + j, network.stride);
      }
    }
    return level(network.depth);
  }
};

}  // namespace jetpinn::network

#include "space/attempt.hpp"

#include <algorithm>
#include <numeric>

namespace jetpinn::space {

Partition Attempt::first_partition(const Mesher& mesher) const {
  if (guess == nullptr || !is_near || guess->restart.cuts != d.geometry.cuts)
    return mesher.coarsest();
  return guess->restart.partition.value_or(mesher.coarsest());
}

std::size_t Attempt::most_patches() const {
  // A patch's own block of the factor, its links' and the same at the lower degree.
  constexpr double blocks = 4;
  const auto weights = static_cast<double>(d.weights_per_cell());
  return static_cast<std::size_t>(
      std::min(budget.bytes() / (blocks * sizeof(double) * weights * weights), 1e9));
}

std::vector<Matrix> Attempt::columns(MeshSolver& solver, Matrix error) const {
  constexpr double finest_precision = 1e-7;
  std::vector<Matrix> all{solver.weights, std::move(error)};
  for (int k = 0; k < static_cast<int>(slopes.size()); ++k)
    all.push_back(solver.sensitivity(k, slopes[k], std::max(goal / 10, finest_precision)));
  return all;
}

/// If each two degrees leave a share r of the error, the last two leave r/(1 − r) of their own
/// change.
double Estimates::margin() const {
  constexpr double safety = 3;
  constexpr double least = 0.2;
  // Where the solution is singular, two more degrees take a third off the error, and a fifth off
  // the residual. Where they take less, they have not begun to resolve it.
  constexpr double singular = 2;
  constexpr double greatest = 30;
  if (!(rate < 1)) return greatest;
  const double rest = rate / (1 - rate);
  return std::clamp(std::max(std::min(safety * rest, singular), rest - singular),
                    std::max(least, std::fmin(unsettled / embedded, 1.0)), greatest);
}

double Estimates::error() const {
  constexpr double rounding = 2e-13;
  // Rows hold derivatives, which are less exact than the fields.
  constexpr double residual_share = 0.3;
  if (std::isnan(embedded + extrapolated + residual + imbalance)) return HUGE_VAL;
  return std::max(
      {rounding, margin() * embedded, extrapolated, residual_share * residual, imbalance});
}

bool Estimates::is_unbalanced() const {
  constexpr double far_more = 10;
  return imbalance > far_more * std::max(embedded, residual);
}

std::vector<Index> cells_holding(const Vector& parts, double share) {
  if (!parts.allFinite()) return {};
  std::vector<Index> cells(parts.size());
  std::ranges::iota(cells, 0);
  std::ranges::stable_sort(cells, std::greater(), [&](Index cell) { return parts[cell]; });
  // Mirror images stay together.
  constexpr double tie = 0.999;
  std::size_t count = 0;
  for (double left = share * parts.sum();
       count < cells.size() && parts[cells[count]] > 0 &&
       (left > 0 || parts[cells[count]] > tie * parts[cells[count - 1]]);)
    left -= parts[cells[count++]];
  cells.resize(count);
  return cells;
}

std::string describe_freedom(const MeshSolver::Mode& mode) {
  // The normal equations square it, and lose it in their rounding.
  constexpr double least_resistance = 1e-8;
  return mode.resistance >= least_resistance
             ? ""
             : "The equations and conditions leave the fields partly free.";
}

}  // namespace jetpinn::space

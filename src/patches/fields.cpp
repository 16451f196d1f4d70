#include "patches/fields.hpp"

#include <algorithm>
#include <cmath>

#include "jetpinn/error.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::patches {

namespace column = forward::column;

FlatPatches::Pick pick_of(int field, const Derivative& derivative) {
  FlatPatches::Pick pick{field};
  for (const Partial& part : derivative) pick.weights.at(part.orders[0]) += part.weight;
  return pick;
}

Vector central_slopes(const Vector& below, const Vector& middle, const Vector& above,
                      double distance) {
  constexpr double most_lopsided = 3;
  return (middle - below).binaryExpr(above - middle, [=](double left, double right) {
    if (!(std::abs(left) <= most_lopsided * std::abs(right)))
      return (std::isnan(right) ? left : right) / distance;
    if (std::abs(right) > most_lopsided * std::abs(left)) return left / distance;
    return (left + right) / (2 * distance);
  });
}

FlatPatches PatchFields::flat(Index column) const {
  return {boxes.data(), weights.col(column).data(), nullptr, count(), variables, units, period};
}

Points PatchFields::probe_points() const {
  constexpr int wanted = 64;
  std::vector<double> places;
  for (int i = 0; i < wanted; ++i) {
    const double position = (i + 0.5) * static_cast<double>(count()) / wanted;
    const auto patch = static_cast<Index>(position);
    places.push_back(boxes[2 * patch] + 2 * boxes[2 * patch + 1] * (position - patch));
  }
  return places;
}

void PatchFields::evaluate_tile(const Formula& formula, const Points& points, Index first,
                                Index count, Matrix& rows) const {
  const FlatPatches patches = flat();
  const Index inputs = formula.inputs();
  const Index outputs = formula.outputs();
  const std::vector<double> values = own_unknowns.values();
  const std::vector<double> slopes = own_unknowns.slopes();
  Matrix arguments = Matrix::Zero(count * inputs, rows.cols());
  Vector basis(units);
  for (Index p = 0; p < count; ++p) {
    const double place = points[first + p][0];
    const Index patch = patches.owner(place);
    FlatPatches::Pick known{-1};
    for (Index i = 0; i < inputs; ++i) {
      const Argument& read = formula.arguments()[i];
      auto own = arguments.row(p * inputs + i);
      if (read.kind == Argument::Kind::field) {
        const double at = read.mirror ? patches.wrapped(2 * read.mirror->position - place) : place;
        const Index owner = read.mirror ? patches.owner(at) : patch;
        const FlatPatches::Pick pick = pick_of(read.index, read.derivative);
        if (read.mirror || pick.weights != known.weights)
          patches.for_each_unit(owner, at, pick, [&](int n, double unit) { basis[n] = unit; });
        known = read.mirror ? FlatPatches::Pick{} : pick;
        own = basis.transpose().lazyProduct(
            weights.block((owner * variables + read.index) * units, 0, units, rows.cols()));
      } else if (read.kind == Argument::Kind::unknown) {
        own[0] = values[read.index];
        if (own.size() > 1) own[1 + read.index] = slopes[read.index];
      } else if (read.kind == Argument::Kind::normal) {
        if (points.normals.empty())
          throw InputError("the formula reads a normal away from the boundary");
        own[0] = points.normals[first + p];
      } else {
        own[0] = read.kind == Argument::Kind::coordinate ? place : smoothing * sizes[read.index];
      }
    }
  }
  auto results = rows.middleRows(first * outputs, count * outputs);
  if (formula.is_plain()) {
    results = arguments;
    return;
  }
  Matrix partials(inputs, count * outputs);
  formula.evaluate(static_cast<int>(count), arguments.data(), results.data(), partials.data());
  const Index directions = rows.cols() - 1;
  for (Index p = 0; p < count && directions > 0; ++p) {
    results.block(p * outputs, 1, outputs, directions) =
        partials.middleCols(p * outputs, outputs)
            .transpose()
            .lazyProduct(arguments.block(p * inputs, 1, inputs, directions));
  }
}

Matrix PatchFields::evaluate(const Formula& formula, const Points& points, Index columns) const {
  constexpr Index numbers_in_tile = 4096;
  constexpr double flops_per_unit = 30;
  const Index tile =
      std::max<Index>(numbers_in_tile / (1 + formula.inputs() * formula.outputs()), 1);
  Matrix rows(points.size() * formula.outputs(), columns);
  const int workers = parallel::worker_count(flops_per_unit * units * formula.inputs() *
                                             static_cast<double>(points.size()));
  parallel::for_each_worker("jetpinn::patch fields", workers, [&](int worker) {
    const Index last = points.size() * (worker + 1) / workers;
    for (Index first = points.size() * worker / workers; first < last; first += tile)
      evaluate_tile(formula, points, first, std::min(tile, last - first), rows);
  });
  return rows;
}

Vector PatchFields::values(const Formula& formula, const Points& points) const {
  return evaluate(formula, points, 1);
}

Matrix PatchFields::respond(const Formula& formula, const Points& points) const {
  const Matrix rows = evaluate(formula, points, weights.cols());
  Matrix response(rows.rows(), column::first_sensitivity + directions());
  response << rows.col(0), Vector::Zero(rows.rows()), rows.rightCols(directions());
  for (const auto& [unknown, near] : neighbours) {
    response.col(column::first_sensitivity + unknown) =
        central_slopes(near.below->values(formula, points), rows.col(0),
                       near.above->values(formula, points), near.distance);
  }
  return response;
}

}  // namespace jetpinn::patches

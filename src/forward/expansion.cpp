#include "forward/expansion.hpp"

#include <algorithm>
#include <cmath>

#include "jetpinn/error.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::forward {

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

void Expansion::evaluate_tile(const Formula& formula, const Points& points, Index first,
                              Index count, Matrix& rows) const {
  const Index inputs = formula.inputs();
  const Index outputs = formula.outputs();
  const std::vector<double> values = own_unknowns.values();
  const std::vector<double> slopes = own_unknowns.slopes();
  Matrix arguments = Matrix::Zero(count * inputs, rows.cols());
  for (Index p = 0; p < count; ++p) {
    const double* point = points[first + p];
    read_fields(point, formula.arguments(), arguments.middleRows(p * inputs, inputs));
    for (Index i = 0; i < inputs; ++i) {
      const Argument& read = formula.arguments()[i];
      auto own = arguments.row(p * inputs + i);
      if (read.kind == Argument::Kind::unknown) {
        own[0] = values[read.index];
        if (own.size() > 1) own[first_direction() + read.index] = slopes[read.index];
      } else if (read.kind == Argument::Kind::normal) {
        if (points.normals.empty())
          throw InputError("the formula reads a normal away from the boundary");
        own[0] = points.normals[(first + p) * points.dimension + read.index];
      } else if (read.kind == Argument::Kind::coordinate) {
        own[0] = point[read.index];
      } else if (read.kind == Argument::Kind::smoothing) {
        own[0] = smoothing * sizes[read.index];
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
  const Index changes = rows.cols() - 1;
  for (Index p = 0; p < count && changes > 0; ++p) {
    results.block(p * outputs, 1, outputs, changes) =
        partials.middleCols(p * outputs, outputs)
            .transpose()
            .lazyProduct(arguments.block(p * inputs, 1, inputs, changes));
  }
}

Matrix Expansion::evaluate(const Formula& formula, const Points& points, Index columns) const {
  constexpr Index numbers_in_tile = 4096;
  constexpr double flops_per_unit = 30;
  const Index tile =
      std::max<Index>(numbers_in_tile / (1 + formula.inputs() * formula.outputs()), 1);
  Matrix rows(points.size() * formula.outputs(), columns);
  const int workers = parallel::worker_count(flops_per_unit * units_per_patch() * formula.inputs() *
                                             static_cast<double>(points.size()));
  parallel::for_each_worker("jetpinn::patch fields", workers, [&](int worker) {
    const Index last = points.size() * (worker + 1) / workers;
    for (Index first = points.size() * worker / workers; first < last; first += tile)
      evaluate_tile(formula, points, first, std::min(tile, last - first), rows);
  });
  return rows;
}

Vector Expansion::values(const Formula& formula, const Points& points) const {
  return evaluate(formula, points, 1);
}

Matrix Expansion::respond(const Formula& formula, const Points& points) const {
  const Matrix rows = evaluate(formula, points, weights.cols());
  Matrix response = Matrix::Zero(rows.rows(), column::first_sensitivity + directions());
  response.leftCols(first_direction()) = rows.leftCols(first_direction());
  response.rightCols(directions()) = rows.rightCols(directions());
  for (const auto& [unknown, near] : neighbours) {
    response.col(column::first_sensitivity + unknown) =
        central_slopes(near.below->values(formula, points), rows.col(0),
                       near.above->values(formula, points), near.distance);
  }
  return response;
}

}  // namespace jetpinn::forward

#include "forward/approximation.hpp"

#include <cmath>

#include "problem/terms.hpp"

namespace jetpinn::forward {

Vector Approximation::effects(const Problem& problem) const {
  return Probe(problem, *this).respond(*this).rightCols(directions()).colwise().norm();
}

Probe::Probe(const Problem& problem, const Approximation& fields)
    : formula(Field{}), points(fields.probe_points()) {
  std::vector<Formula> parts;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    const Field field = problem::gauge_invariant(problem, f).value_or(Field{f});
    parts.emplace_back(field);
    scales.push_back(1 /
                     (fields.size(f) * problem::derivative_size(problem.domain, field.derivative) *
                      std::sqrt(points.size())));
  }
  formula = Formula(parts);
}

Matrix Probe::scaled(Matrix rows) const {
  for (Index row = 0; row < rows.rows(); ++row) rows.row(row) *= scales[row % scales.size()];
  return rows;
}

}  // namespace jetpinn::forward

#include "solve/fit.hpp"

#include <cmath>

#include <fmt/core.h>

namespace jetpinn::solver {

Vector Fit::distances_to(const std::vector<double>& values) const {
  const std::vector<double> slopes = pieces.front().model.unknown_slopes();
  const std::vector<double> own = unknowns();
  Vector distances = Vector::Zero(static_cast<Index>(values.size()));
  for (Index k = 0; k < distances.size(); ++k) {
    if (!regression.determines(Vector::Unit(regression.reach.size(), k))) continue;
    distances[k] =
        std::abs((values[k] - own[k]) / slopes[k]) / std::sqrt(regression.covariance(k, k));
  }
  return distances;
}

void Fit::find_loose_fields(const Problem& problem, const Matrix& moves) {
  const auto count = static_cast<Index>(problem.fields.size());
  for (Index f = 0; f < count; ++f) {
    if (moves(Eigen::seq(f, Eigen::last, count), Eigen::all).norm() > 0.03) {
      loose_fields.push_back(problem.fields[f].name);
    }
  }
}

std::string too_inaccurate(double error, double tolerance) {
  return fmt::format("The fields' estimated relative error is {:.2g}, above the tolerance of {:g}.",
                     error, tolerance);
}

}  // namespace jetpinn::solver

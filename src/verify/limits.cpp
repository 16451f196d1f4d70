#include "verify/limits.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "geometry/landmarks.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::verify {

std::string broken_limit(const std::vector<Term>& limits, const Domain& domain,
                         const forward::Approximation& fields, const Points& telling,
                         double error) {
  constexpr int samples = 1000;
  // A limit may read derivatives, which are less exact than the fields.
  constexpr double error_allowance = 100;
  constexpr double least_allowance = 1e-7;
  constexpr double greatest_allowance = 1e-2;
  const double allowance = std::clamp(error_allowance * error, least_allowance, greatest_allowance);
  for (const Term& limit : limits) {
    Points points = sample(domain, limit.region, samples, Layout::low_discrepancy);
    for (Index i = 0; i < telling.size() && points.normals.empty(); ++i) {
      if (geometry::covers(domain, limit.region, telling[i])) points.append(telling, i);
    }
    if (points.size() == 0) continue;
    const Vector values = fields.values(limit.formula, points);
    const Vector excess = values - values.cwiseMax(limit.bounds.lower).cwiseMin(limit.bounds.upper);
    double size = values.lpNorm<Eigen::Infinity>();
    for (const Argument& read : limit.formula.arguments()) {
      if (limit.formula.is_plain() && problem::is_field_value(read))
        size = std::max(size, fields.size(read.index));
    }
    Index worst = 0;
    if (!(excess.cwiseAbs().maxCoeff(&worst) > allowance * size)) continue;
    return fmt::format("No solution was found for which {}: the value is {:.3g} at {}.", limit.name,
                       values[worst], domain.describe(points[worst]));
  }
  return "";
}

}  // namespace jetpinn::verify

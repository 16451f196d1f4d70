#include "space/sizes.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::space {
namespace {

/// The least size at which a field's terms match the other fields' in some relation; or 0.
double balancing_size(const std::vector<Rows::Balance>& balances, const Vector& sizes, Index field,
                      bool counts_misses) {
  double least = HUGE_VAL;
  for (const Rows::Balance& balance : balances) {
    if (!balance.is_equation && !counts_misses) continue;
    Vector terms = balance.couplings.cwiseProduct(sizes);
    terms[field] = counts_misses ? balance.miss : 0;
    if (terms.maxCoeff() > 0 && balance.couplings[field] > 0)
      least = std::min(least, terms.maxCoeff() / balance.couplings[field]);
  }
  return std::isfinite(least) ? least : 0;
}

}  // namespace

Expectation::Expectation(const Rows& rows)
    : sizes(Vector::Zero(rows.mesh.d.system.field_count())),
      levels(sizes),
      is_driven(sizes.size()) {
  const std::vector<Rows::Balance> balances = rows.balances();
  Vector counts = sizes;
  for (const Rows::Balance& balance : balances) {
    Index field = 0;
    const double coupling = balance.couplings.maxCoeff(&field);
    if (!(coupling > 0) || balance.couplings.sum() > coupling || !std::isfinite(balance.miss))
      continue;
    is_driven[field] = is_driven[field] || balance.miss > 0;
    if (balance.is_equation) continue;
    sizes[field] = std::max(sizes[field], balance.miss / coupling);
    if (!std::isfinite(balance.level)) continue;
    levels[field] += balance.level;
    ++counts[field];
  }
  levels = levels.cwiseQuotient(counts.cwiseMax(1));
  for (Index pass = 0; pass < sizes.size(); ++pass) {
    const Vector known = sizes;
    for (Index f = 0; f < sizes.size(); ++f) {
      if (known[f] == 0) sizes[f] = balancing_size(balances, known, f, true);
    }
    if (sizes == known) break;
  }
  for (double& size : sizes) size = size > 0 && std::isfinite(size) ? size : 1;
}

Vector Expectation::floored(Vector measured, const Rows& rows) const {
  constexpr double least_share = 1e-4;
  const Vector given = measured;
  const std::vector<Rows::Balance> balances =
      measured.size() > 1 ? rows.balances() : std::vector<Rows::Balance>();
  for (Index f = 0; f < measured.size(); ++f) {
    if (!is_driven[f])
      measured[f] = std::max(given[f], least_share * balancing_size(balances, given, f, false));
    if (!(measured[f] > 0 && std::isfinite(measured[f]))) measured[f] = sizes[f];
  }
  return measured;
}

}  // namespace jetpinn::space

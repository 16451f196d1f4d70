#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn::report {

/// Evenly spaced nodes over the first coordinates' ranges, the first running fastest. Any further
/// coordinate stays where `anchor` has it.
struct Grid {
  std::vector<int> counts;
  /// The nodes that lie in the domain, and the number of each.
  Points points;
  std::vector<std::size_t> nodes;

  Grid(const Domain& domain, std::vector<int> node_counts, const double* anchor = nullptr);
  [[nodiscard]] std::size_t size() const;
  /// One output of the values at `points`, on every node; `outside` elsewhere.
  [[nodiscard]] std::vector<double> spread(const std::vector<double>& values, int output,
                                           double outside) const;
};

/// A name for each of the term's outputs.
std::vector<std::string> output_names(const Problem& problem, const Term& term);

}  // namespace jetpinn::report

#include "linalg/matching.hpp"

#include <algorithm>
#include <functional>

namespace jetpinn::linalg {

Matching::Matching(const std::vector<std::vector<int>>& columns_of_rows, int columns)
    : row_of(columns, -1) {
  std::vector<bool> visited;
  // Kuhn's augmenting paths: a row takes a free column, or one whose row can move on.
  const std::function<bool(int)> augment = [&](int row) {
    visited[row] = true;
    for (const bool displace : {false, true}) {
      for (const int column : columns_of_rows[row]) {
        const int other = row_of[column];
        if (other >= 0 && (!displace || visited[other] || !augment(other))) continue;
        row_of[column] = row;
        return true;
      }
    }
    return false;
  };
  for (int row = 0; row < static_cast<int>(columns_of_rows.size()); ++row) {
    visited.assign(columns_of_rows.size(), false);
    matched.push_back(augment(row));
    if (!matched.back() && overdetermined.empty()) overdetermined = visited;
  }
}

bool Matching::covers_columns() const {
  return std::count(row_of.begin(), row_of.end(), -1) == 0;
}

}  // namespace jetpinn::linalg

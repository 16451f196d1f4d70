#pragma once

#include <vector>

namespace jetpinn::linalg {

/// As many pairs as there can be of a row and one of its columns. Earlier rows are served first.
struct Matching {
  Matching(const std::vector<std::vector<int>>& columns_of_rows, int columns);

  /// For each column its row, or −1.
  std::vector<int> row_of;
  std::vector<bool> matched;
  /// The first set of rows that outnumber their columns; empty if there is none.
  std::vector<bool> overdetermined;

  [[nodiscard]] bool covers_columns() const;
};

}  // namespace jetpinn::linalg

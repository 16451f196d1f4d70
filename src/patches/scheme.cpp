#include "patches/scheme.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "jetpinn/detail/flat_patches.hpp"

namespace jetpinn::patches {
namespace {

/// The tables' rounding would be the same in every window, and so add up.
using Precise = Eigen::Matrix<long double, Eigen::Dynamic, Eigen::Dynamic>;

/// Golub and Welsch: the eigenvalues of the Jacobi matrix of Legendre's recurrence.
Vector find_nodes(Nodes kind, int p) {
  Matrix jacobi = Matrix::Zero(p, p);
  for (int n = 1; n < p; ++n) jacobi(n, n - 1) = n / std::sqrt(4.0 * n * n - 1);
  if (kind == Nodes::radau) jacobi(p - 1, p - 1) = p / (2.0 * p - 1);
  Vector nodes = linalg::spectrum(jacobi).values.reverse();
  if (kind == Nodes::radau) nodes[p - 1] = 1;
  return nodes;
}

Precise legendre_at(const Vector& places, int units) {
  Precise values(places.size(), units);
  for (Index i = 0; i < places.size(); ++i) {
    for_each_legendre<long double>(places[i], units, 0,
                                   [&](int n, const auto& unit) { values(i, n) = unit[0]; });
  }
  return values;
}

/// ∫Pₙ = (Pₙ₊₁ − Pₙ₋₁)/(2n + 1) from −1, and ∫P₀ = P₁ + P₀.
Precise integrated(const Precise& coefficients) {
  Precise result = Precise::Zero(coefficients.rows() + 1, coefficients.cols());
  for (Index n = 0; n < coefficients.rows(); ++n) {
    result.row(n + 1) += coefficients.row(n) / (2.0L * n + 1);
    result.row(std::max<Index>(n - 1, 0)) += coefficients.row(n) / (n == 0 ? 1 : -(2.0L * n + 1));
  }
  return result;
}

Scheme make_scheme(Nodes kind, int p) {
  Scheme scheme;
  scheme.nodes = find_nodes(kind, p);
  const Precise values = legendre_at(scheme.nodes, p);
  // The rule is exact for PₘPₙ, which all but inverts the matrix. Newton's step for X = V⁻¹,
  // X ← X·(2 − V·X), makes up for the rounding of the nodes.
  Precise coefficients = values.transpose();
  for (int n = 0; n < p; ++n) coefficients.row(n) *= n + 0.5L;
  for (int i = 0; i < p; ++i) coefficients.col(i) /= values.row(i).dot(coefficients.col(i));
  coefficients =
      2 * coefficients - coefficients.lazyProduct(values.lazyProduct(coefficients).eval()).eval();
  scheme.quadrature = 2 * coefficients.row(0).transpose().cast<double>();
  for (int q = 0; q <= max_order; ++q, coefficients = integrated(coefficients)) {
    const auto evaluated = [&](const Vector& places) -> Matrix {
      return legendre_at(places, p + q).lazyProduct(coefficients).cast<double>();
    };
    scheme.coefficients[q] = coefficients.cast<double>();
    scheme.taylor[q] = coefficients.topRows(q + 1).rowwise().sum().cast<double>();
    scheme.at_nodes[q] = q == 0 ? Matrix::Identity(p, p) : evaluated(scheme.nodes);
    scheme.at_start[q] = q == 0 ? evaluated(-Vector::Ones(1)) : Matrix::Zero(1, p);
    scheme.at_end[q] = evaluated(Vector::Ones(1));
  }
  // Integrating from node to node, as for a first-order system, makes Radau's method L-stable at
  // every order. Otherwise it cannot step over a fast oscillation that has died away.
  for (int q = 2; q <= max_order && kind == Nodes::radau; ++q) {
    scheme.at_nodes[q] = scheme.at_nodes[q - 1] * scheme.at_nodes[1];
    scheme.at_end[q] = scheme.at_nodes[q].bottomRows(1);
  }
  return scheme;
}

}  // namespace

Scheme::ShortRow Scheme::at(double s, int q) const {
  if (q >= 0 && std::abs(s) == 1) return s < 0 ? at_start[q] : at_end[q];
  const Matrix& table = coefficients[std::max(q, 0)];
  const int order = std::max(-q, 0);
  ShortRow units(table.rows());
  for_each_legendre(s, static_cast<int>(units.size()), order,
                    [&](int n, const auto& unit) { units[n] = unit[order]; });
  return units.lazyProduct(table);
}

const Scheme& Scheme::of(Nodes kind, int points) {
  static std::mutex mutex;
  static std::map<std::pair<Nodes, int>, Scheme> known;
  const std::lock_guard<std::mutex> lock(mutex);
  const auto [entry, is_new] = known.try_emplace({kind, points});
  if (is_new) entry->second = make_scheme(kind, points);
  return entry->second;
}

}  // namespace jetpinn::patches

#include "space/symbol.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

namespace jetpinn::space {
namespace {

using Complex = std::complex<double>;

/// In λ, from the constant up. Each coefficient has the sum of its terms' magnitudes beside it,
/// which tells what is left of a cancellation.
struct Polynomial {
  std::vector<Complex> values;
  std::vector<double> magnitudes;

  void add_product(const Polynomial& a, const Polynomial& b, double factor) {
    if (a.values.empty() || b.values.empty()) return;
    values.resize(std::max(values.size(), a.values.size() + b.values.size() - 1));
    magnitudes.resize(values.size());
    for (std::size_t i = 0; i < a.values.size(); ++i) {
      for (std::size_t j = 0; j < b.values.size(); ++j) {
        values[i + j] += factor * a.values[i] * b.values[j];
        magnitudes[i + j] += std::abs(factor) * a.magnitudes[i] * b.magnitudes[j];
      }
    }
  }
};

Polynomial unit_polynomial() {
  return {{1}, {1}};
}

/// Laplace's expansion row by row, with a minor for each set of columns.
Polynomial determinant(const std::vector<std::vector<Polynomial>>& matrix) {
  std::map<unsigned, Polynomial> minors{{0, unit_polynomial()}};
  for (const std::vector<Polynomial>& row : matrix) {
    std::map<unsigned, Polynomial> larger;
    for (const auto& [columns, minor] : minors) {
      for (unsigned column = 0; column < row.size(); ++column) {
        if ((columns >> column & 1) != 0 || row[column].values.empty()) continue;
        larger[columns | 1U << column].add_product(
            minor, row[column], std::popcount(columns >> column) % 2 == 0 ? 1 : -1);
      }
    }
    minors = std::move(larger);
  }
  return minors.empty() ? Polynomial() : minors.begin()->second;
}

/// The roots but those at 0, by Durand and Kerner's iteration.
std::vector<Complex> roots_of(const Polynomial& polynomial) {
  constexpr double rounding = 1e-10;
  constexpr double settled = 1e-4;
  constexpr int most_sweeps = 500;
  std::vector<Complex> c;
  for (std::size_t i = 0; i < polynomial.values.size(); ++i) {
    const bool is_zero = !(std::abs(polynomial.values[i]) > rounding * polynomial.magnitudes[i]);
    if (!is_zero || !c.empty()) c.push_back(is_zero ? 0 : polynomial.values[i]);
  }
  while (!c.empty() && c.back() == 0.0) c.pop_back();
  std::vector<Complex> roots;
  for (std::size_t i = 1; i < c.size(); ++i) {
    const double radius =
        std::pow(std::abs(c.front() / c.back()), 1.0 / static_cast<double>(c.size() - 1));
    roots.push_back(radius * std::pow(Complex(0.4, 0.9), static_cast<int>(i)));
  }
  double change = HUGE_VAL;
  for (int sweep = 0; sweep < most_sweeps && change > settled; ++sweep) {
    change = 0;
    for (Complex& root : roots) {
      Complex step = std::accumulate(c.rbegin(), c.rend(), Complex(),
                                     [&](Complex sum, Complex own) { return sum * root + own; }) /
                     c.back();
      for (const Complex& other : roots) step /= &other == &root ? 1 : root - other;
      root -= step;
      change = std::max(change, std::abs(step) / std::abs(root));
    }
  }
  return roots;
}

/// Waves across the domain.
constexpr double frequency = 1e5;

/// Each ∂ₐ as a polynomial in λ, in units of `unit` for λ.
std::array<Polynomial, max_coordinates> slopes_along(const System& system, const Point& normal,
                                                     double unit) {
  constexpr Point uneven{1, 0.62, 1.37, 0.79};
  Point wave{};
  double across = 0;
  for (int axis = 0; axis < system.dimension(); ++axis) {
    wave[axis] = uneven[axis] * frequency / system.domain.ranges[axis].length();
    across += axis == system.time ? 0 : wave[axis] * normal[axis];
  }
  std::array<Polynomial, max_coordinates> slopes;
  for (int axis = 0; axis < system.dimension(); ++axis) {
    const Complex constant = axis == system.time
                                 ? Complex(wave[axis] * (1 - std::abs(normal[axis])))
                                 : Complex(0, wave[axis] - across * normal[axis]);
    slopes[axis] = {{constant, unit * normal[axis]},
                    {std::abs(constant), unit * std::abs(normal[axis])}};
  }
  return slopes;
}

/// The equations' partials times the symbols of what they read. False if one is no number.
bool add_rows(const Geometry& geometry, const Relation& relation, const Point& point,
              const std::function<double(const Argument&)>& field,
              const std::array<Polynomial, max_coordinates>& slopes,
              std::vector<std::vector<Polynomial>>& symbol) {
  const Formula& formula = relation.formula;
  std::vector<double> arguments;
  for (const Argument& read : formula.arguments()) {
    arguments.push_back(read.kind == Argument::Kind::field        ? field(read)
                        : read.kind == Argument::Kind::unknown    ? geometry.unknowns[read.index]
                        : read.kind == Argument::Kind::coordinate ? point[read.index]
                                                                  : 0);
  }
  std::vector<double> outputs(formula.outputs());
  std::vector<double> partials(outputs.size() * arguments.size());
  formula.evaluate(1, arguments.data(), outputs.data(), partials.data());
  const std::size_t first = symbol.size();
  symbol.resize(first + outputs.size(), std::vector<Polynomial>(geometry.system.field_count()));
  for (const Relation::Channel& channel : relation.channels) {
    Polynomial derivative = unit_polynomial();
    for (int axis = 0; axis < max_coordinates; ++axis) {
      for (int k = 0; k < relation.derivatives[0][channel.slot][axis]; ++k)
        derivative.add_product(std::exchange(derivative, {}), slopes[axis], 1);
    }
    for (std::size_t o = 0; o < outputs.size(); ++o) {
      for (const auto& [argument, weight] : channel.uses) {
        const double partial = weight * partials[o * arguments.size() + argument];
        if (!std::isfinite(partial)) return false;
        if (partial != 0)
          symbol[first + o][channel.field].add_product(derivative, unit_polynomial(), partial);
      }
    }
  }
  return true;
}

void normalize(std::vector<Polynomial>& row) {
  double largest = 0;
  for (const Polynomial& entry : row) {
    for (const double magnitude : entry.magnitudes) largest = std::max(largest, magnitude);
  }
  for (Polynomial& entry : row) {
    if (largest > 0) entry.add_product(std::exchange(entry, {}), unit_polynomial(), 1 / largest);
  }
}

}  // namespace

int conditions_taken(const Geometry& geometry, const Point& point, const Direction& outward,
                     const std::function<double(const Argument&)>& field) {
  // A root beyond this comes from a speed that is zero but for the solution's error.
  constexpr double largest_root = 1e4;
  constexpr double least_decay = 1e-2;
  constexpr int most_fields = 8;
  const System& system = geometry.system;
  double unit = 0;
  for (int axis = 0; axis < system.dimension(); ++axis)
    unit += frequency * std::abs(outward.normal[axis]) / system.domain.ranges[axis].length();
  const auto slopes = slopes_along(system, outward.normal, unit);
  std::vector<std::vector<Polynomial>> symbol;
  for (const Relation* relation : system.equations) {
    if (!add_rows(geometry, *relation, outward.on_side(point, 0), field, slopes, symbol)) return 0;
  }
  if (std::ssize(symbol) != system.field_count()) return 0;
  if (system.field_count() > most_fields) {
    // A large system is taken to be coupled only through its lower derivatives.
    const auto is_second_order = [&](const MultiIndex& orders) {
      return std::ranges::any_of(std::views::iota(0, system.dimension()), [&](int axis) {
        return outward.normal[axis] != 0 && axis != system.time && orders[axis] >= 2;
      });
    };
    return static_cast<int>(std::ranges::count_if(system.orders, is_second_order));
  }
  std::ranges::for_each(symbol, normalize);
  const std::vector<Complex> roots = roots_of(determinant(symbol));
  const auto decays = [](Complex root) { return root.real() > least_decay * std::abs(root); };
  // The roots of diffusion come in pairs, and may be as large as they like.
  const auto is_paired = [&](Complex root) {
    return std::ranges::any_of(
        roots, [&](Complex other) { return std::abs(root + other) < std::abs(root) / 2; });
  };
  return static_cast<int>(std::ranges::count_if(roots, [&](Complex root) {
    return decays(root) && (std::abs(root) < largest_root || is_paired(root));
  }));
}

}  // namespace jetpinn::space

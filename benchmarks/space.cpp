// Patches in two coordinates: whole solves as they grow, and the factorisation beside CHOLMOD's.

#include <fmt/format.h>
#include <Eigen/CholmodSupport>

#include "harness.hpp"
#include "jetpinn/jetpinn.hpp"
#include "space/rows.hpp"
#include "suites.hpp"

namespace jetpinn::benchmarks {
namespace {

/// Poisson's equation, with so many waves of its source along each side.
Problem ripples(int waves, int dimension) {
  Problem problem;
  Region sides{{}};
  std::string equation = "1";
  std::string laplacian;
  for (const char name : std::string("xyz", dimension)) {
    sides = sides | at(problem.coordinate({name}, 0, 1), {0, 1});
    equation += fmt::format("*sin(2*pi*{}*{})", waves, name);
    laplacian += fmt::format(" + u_{0}{0}", name);
  }
  const Field u = problem.field("u");
  problem.equation("Poisson", parse_formula({equation + laplacian}, problem));
  problem.condition("sides", sides, u);
  return problem;
}

/// A rod that is warmed and cooled at one end, for so many periods.
Problem seasons(int periods) {
  Problem problem;
  const Coordinate x = problem.coordinate("x", 0, 1);
  const Coordinate t = problem.coordinate("t", 0, periods);
  const Field u = problem.field("u");
  problem.equation("heat", parse_formula({"u_t - 0.1*u_xx"}, problem));
  problem.condition("start and far end", at(t, 0) | at(x, 1), u);
  problem.condition("near end", at(x, 0), parse_formula({"u - sin(2*pi*t)^3"}, problem));
  return problem;
}

void add_solve(const std::string& name, const Problem& problem, double tolerance) {
  add("space/" + name, [=](benchmark::State& state) {
    Options options;
    options.tolerance = tolerance;
    time(state, [&] {
      const Summary summary = solve(problem, options);
      if (summary.verdict != Verdict::converged) state.SkipWithError("not converged");
    });
  });
}

using Sparse = Eigen::SparseMatrix<double>;

/// The elements of JᵀJ for Poisson's equation on even patches.
struct Elements {
  Elements(int dimension, int halvings, int degree) : order(0, {}) {
    const auto system = space::make_system(ripples(1, dimension), 1).value();
    const space::Discretization d(*system, {}, degree);
    space::Partition partition{d.geometry.root()};
    for (int i = 0; i < halvings; ++i) {
      for (space::Partition* leaf : partition.leaves()) leaf->split(d.units.axes);
    }
    const space::Mesh mesh = space::Mesher(d).mesh(partition);
    space::Rows rows(mesh);
    own = static_cast<int>(d.weights_per_cell());
    rows.linearize(Matrix::Zero(own, mesh.size()), Vector::Ones(1), 0);
    order = rows.elimination(degree);
    linalg::Padded storage;
    for (int cell = 0; cell < mesh.size(); ++cell) {
      const int size = own + order.fronts()[cell].kept_size;
      linalg::PaddedView element = storage.zeros(size, size);
      rows.fill(cell, degree, element);
      matrices.emplace_back(element);
    }
  }

  /// The lower triangle of JᵀJ itself: A − Bᵀ·B/4, with B the links' rows.
  [[nodiscard]] Sparse assembled() const {
    std::vector<int> starts{0};
    for (const auto& link : order.links()) starts.push_back(starts.back() + link.size);
    std::vector<Eigen::Triplet<double>> inner;
    std::vector<Eigen::Triplet<double>> outer;
    for (int cell = 0; cell < order.elements(); ++cell) {
      for (int j = 0; j < own; ++j) {
        int row = j;
        for (; row < own; ++row)
          inner.emplace_back(cell * own + row, cell * own + j, matrices[cell](row, j));
        for (const int link : order.fronts()[cell].kept) {
          for (int i = starts[link]; i < starts[link + 1]; ++i)
            outer.emplace_back(i, cell * own + j, matrices[cell](row++, j) / 2);
        }
      }
    }
    const int size = own * order.elements();
    Sparse a(size, size);
    Sparse b(starts.back(), size);
    a.setFromTriplets(inner.begin(), inner.end());
    b.setFromTriplets(outer.begin(), outer.end());
    return a - Sparse(Sparse(b.transpose() * b).triangularView<Eigen::Lower>());
  }

  linalg::Elimination order;
  int own = 0;
  std::vector<Matrix> matrices;
};

void add_factors(int dimension, int halvings, int degree) {
  const std::string name = fmt::format("factor/{}d/{}", dimension, 1 << dimension * halvings);
  add(name + "/frontal", [=](benchmark::State& state) {
    const Elements elements(dimension, halvings, degree);
    time(state, [&] {
      const linalg::Elimination order(elements.order.elements(), elements.order.links());
      const linalg::FrontalCholesky factor(
          order, elements.own, [&](int cell, auto& element) { element = elements.matrices[cell]; });
    });
  });
  // Its ordering is not timed.
  add(name + "/cholmod", [=](benchmark::State& state) {
    const Sparse matrix = Elements(dimension, halvings, degree).assembled();
    Eigen::CholmodSupernodalLLT<Sparse> factor;
    factor.analyzePattern(matrix);
    time(state, [&] { factor.factorize(matrix); });
    if (factor.info() != Eigen::Success) state.SkipWithError("not positive definite");
  });
}

}  // namespace

void register_space() {
  for (const int waves : {5, 20})
    add_solve(fmt::format("waves/{}", waves), ripples(waves, 2), 1e-6);
  for (const int periods : {30, 300})
    add_solve(fmt::format("span/{}", periods), seasons(periods), 1e-6);
  for (const int digits : {3, 6, 9})
    add_solve(fmt::format("digits/{}", digits), ripples(5, 2), std::pow(10, -digits));
  add_factors(2, 3, 10);
  add_factors(2, 5, 10);
  add_factors(3, 2, 8);
}

}  // namespace jetpinn::benchmarks

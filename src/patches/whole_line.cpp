#include "patches/whole_line.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::patches {
namespace {

constexpr int most_iterations = 50;
constexpr double least_damping = 1.0 / 256;

/// A change is a free mode if it misses the conditions by less than this share of its own size.
constexpr double mode_residual = 1e-8;
/// In scales that are not its own, only one at the level of rounding is certain.
constexpr double certain_mode_residual = 1e-13;

/// The probe and the modes need to be just sharp enough to tell a mode, and nodes have twice the
/// digits that a patch has within.
constexpr double probe_goal = 1e-5;

/// A patch's error is measured against at least this share of the field's size on the whole line.
constexpr double least_share = 1e-3;

/// A variable's scale makes its terms at least this share of the others in one of its equations.
constexpr double least_weight = 1e-3;

void combine_columns(Mesh& mesh, const Matrix& combinations) {
  for (Patch& patch : mesh.patches) {
    patch.state = patch.state * combinations;
    patch.weights = patch.weights * combinations;
  }
}

}  // namespace

WholeLine::WholeLine(const Discretization& d, const Budget& budget)
    : d_(d), budget_(budget), scales_(Vector::Ones(d.slots())) {}

void WholeLine::stretch(double factor) {
  stretch_ = factor;
}

template <class Work>
void WholeLine::for_each_patch(const Mesh& mesh, Work work) {
  const auto count = static_cast<Index>(mesh.patches.size());
  const int workers =
      static_cast<int>(std::min<Index>(parallel::worker_count(2 * count * patch_cost_), count));
  while (static_cast<int>(workers_.size()) < workers)
    workers_.push_back(std::make_unique<Collocation>(d_));
  parallel::for_each_worker("jetpinn::patches", workers, [&](int worker) {
    Collocation& own = *workers_[worker];
    own.stretch = stretch_;
    own.probe_sizes = probe_sizes_;
    for (Index i = count * worker / workers; i < count * (worker + 1) / workers; ++i) work(own, i);
  });
  patch_cost_ = workers_.front()->cost();
}

/// Gives each patch the driven columns for a fixed state, then one for each part of the state.
bool WholeLine::condense(Mesh& mesh, std::vector<Matrix>& transfers) {
  const Index states = d_.system.states();
  std::vector<Patch>& patches = mesh.patches;
  transfers.assign(patches.size(), {});
  std::vector<Vector> partials(patches.size());
  std::vector<Extents> extents(patches.size(), Extents(d_));
  for_each_patch(mesh, [&](Collocation& collocation, Index i) {
    Patch& patch = patches[i];
    patch.state.conservativeResize(Eigen::NoChange, d_.driven() + states);
    patch.state.middleCols(1, d_.driven() - 1).setZero();
    patch.state.rightCols(states).setIdentity();
    if (!collocation.evaluate(patch)) return;
    collocation.measure_rounding(patch);
    collocation.factor(patch, scales_, 0);
    collocation.follow(patch);
    transfers[i] = d_.handed_over(patch);
    if (d_.is_layer(patch)) return;
    partials[i] = collocation.partials().row(d_.points() / 2).cwiseAbs();
    extents[i].include(collocation.values());
    collocation.add_balance(patch, extents[i].balance);
  });

  Extents& all = mesh.extents = Extents(d_);
  Vector largest;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    if (transfers[i].cols() == 0 || !transfers[i].allFinite() || !patches[i].weights.allFinite())
      return false;
    if (d_.is_layer(patches[i])) continue;
    largest = largest.size() == 0 ? partials[i] : largest.cwiseMax(partials[i]);
    all.lowest = all.lowest.cwiseMin(extents[i].lowest);
    all.highest = all.highest.cwiseMax(extents[i].highest);
    all.balance += extents[i].balance;
  }
  set_scales(mesh, largest);
  for (int v = 0; v < d_.system.variables(); ++v)
    all.balance[v] = std::max(all.balance[v], scales_[d_.slot(v, 0)] / least_weight);
  return true;
}

/// A variable that is zero, or mere rounding, takes its scale from the others in its equations.
void WholeLine::set_scales(const Mesh& mesh, const Vector& partials) {
  constexpr int sweeps = 4;
  const analysis::LineSystem& system = d_.system;
  const std::vector<Collocation::Coupling>& couplings = workers_.front()->line_couplings();
  const Vector magnitudes = mesh.extents.magnitudes();
  // The size of each residual's terms for a change of each variable by 1 over the line.
  Matrix terms = Matrix::Zero(system.variables(), system.variables());
  for (std::size_t c = 0; c < couplings.size(); ++c) {
    terms(couplings[c].residual, couplings[c].variable) +=
        partials(static_cast<Index>(c)) / std::pow(system.range.length(), couplings[c].order);
  }
  Vector sizes(system.variables());
  for (int v = 0; v < system.variables(); ++v)
    sizes[v] = std::max(magnitudes[d_.slot(v, 0)], least_weight * mesh.extents.balance[v]);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    if (sizes.isZero(0)) sizes[0] = 1;
    const Vector totals = terms * sizes;
    for (int v = 0; v < system.variables(); ++v) {
      double least = HUGE_VAL;
      for (int residual = 0; residual < system.variables(); ++residual) {
        const double others = totals[residual] - terms(residual, v) * sizes[v];
        if (terms(residual, v) > 0 && others > 0)
          least = std::min(least, others / terms(residual, v));
      }
      if (std::isfinite(least)) sizes[v] = std::max(sizes[v], least_weight * least);
    }
  }
  for (int v = 0; v < system.variables(); ++v) {
    scales_[d_.slot(v, 0)] = sizes[v] = sizes[v] > 0 ? sizes[v] : 1;
    for (int slot = d_.slot(v, 1); slot <= d_.slot(v, system.orders[v]); ++slot)
      scales_[slot] = std::max(magnitudes[slot], scales_[slot - 1] / system.range.length());
  }
  probe_sizes_ = sizes;
}

/// Makes the columns continuous. With z_i = A_i·c_i + b_i, where A_i is the end of an orthonormal
/// basis for the solutions up to patch i, the QR factors [I; Φ_i·A_i] = [Q₁; Q₂]·R give
/// A_{i+1} = Q₂ and c_i = Q₁·c_{i+1} + (what keeps the driven columns least).
void WholeLine::sweep(Mesh& mesh, const std::vector<Matrix>& transfers) const {
  const analysis::LineSystem& system = d_.system;
  const Index n = system.states();
  const Index driven = d_.driven();
  std::vector<Patch>& patches = mesh.patches;
  Vector scale(n);
  for (int v = 0; v < system.variables(); ++v)
    scale.segment(system.first_state[v], system.orders[v]) =
        scales_.segment(d_.slot(v, 0), system.orders[v]);

  // Each holds the driven columns, then the basis: [b_i | A_i], and [offset | Q₁].
  std::vector<Matrix> ends(patches.size(), Matrix::Zero(n, driven + n));
  std::vector<Matrix> links = ends;
  ends[0].rightCols(n).setIdentity();
  Matrix stacked(2 * n, n);
  for (std::size_t i = 0; i + 1 < patches.size() && n > 0; ++i) {
    Matrix next = transfers[i].rightCols(n) * scale.asDiagonal() * ends[i];
    next.leftCols(driven) += transfers[i].leftCols(driven);
    next.col(tangent::step) +=
        transfers[i].col(tangent::value) - patches[i + 1].state.col(tangent::value);
    next.col(tangent::value).setZero();
    next = scale.cwiseInverse().asDiagonal() * next;
    stacked << Matrix::Identity(n, n), next.rightCols(n);
    const Matrix q = linalg::orthonormal_columns(stacked);
    const Matrix along = q.bottomRows(n).transpose() * next.leftCols(driven);
    links[i] << -q.topRows(n) * along, q.topRows(n);
    ends[i + 1] << next.leftCols(driven) - q.bottomRows(n) * along, q.bottomRows(n);
  }
  Matrix coordinates = Matrix::Zero(n, driven + n);
  coordinates.rightCols(n).setIdentity();
  for (std::size_t i = patches.size(); i-- > 0;) {
    if (i + 1 < patches.size()) {
      coordinates = links[i].rightCols(n) * coordinates;
      coordinates.leftCols(driven) += links[i].leftCols(driven);
    }
    Matrix state = ends[i].rightCols(n) * coordinates;
    state.leftCols(driven) += ends[i].leftCols(driven);
    state = scale.asDiagonal() * state;
    Patch& patch = patches[i];
    const Matrix followed = patch.weights.rightCols(n) * state;
    patch.weights.rightCols(n).setZero();
    patch.weights += followed;
    patch.state.rightCols(driven + n - 1) = state.rightCols(driven + n - 1);
  }
}

/// Adds to each driven column the least combination of the basis that meets the conditions, and
/// keeps of the basis only the free modes.
bool WholeLine::impose_conditions(Mesh& mesh) const {
  const Index n = d_.system.states();
  const Index driven = d_.driven();
  ConditionRows conditions(d_, mesh.patches);
  Matrix& rows = conditions.rows;
  if (!rows.allFinite()) return false;
  const Vector magnitudes = conditions.responses * mesh.extents.magnitudes();
  for (Index row = 0; row < rows.rows(); ++row)
    rows(row, tangent::noise) += epsilon * scatter(row, 0) * magnitudes[row];
  rows.col(tangent::step) += rows.col(tangent::value);
  rows.col(tangent::value).setZero();
  const Vector per_size = (conditions.responses * scales_).unaryExpr([](double size) {
    return size > 0 ? 1 / size : 1;
  });
  // The basis has norm 1 over all patches, and so has entries of about 1 over their number's root.
  const double typical = 1 / std::sqrt(mesh.patches.size());
  Matrix matrix = per_size.asDiagonal() * rows.rightCols(n);
  const double largest = matrix.size() > 0 ? matrix.colwise().norm().maxCoeff() : 0;

  const auto combinations_for = [&](double residual) {
    if (largest < residual * typical) matrix.setZero();
    const linalg::MinimumNorm solver(matrix, residual * typical / std::max(largest, epsilon));
    const Matrix modes = solver.null_space();
    Matrix combinations = Matrix::Identity(driven + n, driven + modes.cols());
    combinations.bottomRows(n) << -solver.solve(per_size.asDiagonal() * rows.leftCols(driven)),
        modes;
    return combinations;
  };
  const Matrix certain = combinations_for(certain_mode_residual);
  const Matrix likely = combinations_for(mode_residual);
  if (likely.cols() > certain.cols()) {
    Mesh trial = mesh;
    combine_columns(trial, likely);
    bool are_modes = true;
    for (Index mode = driven; mode < likely.cols(); ++mode) {
      Vector own = amplitudes(trial, mode);
      own = error_scales(d_, own, own)
                .cwiseMax(certain_mode_residual / mode_residual * typical * scales_);
      are_modes &= ((rows * likely.col(mode)).cwiseAbs().array() <=
                    mode_residual * (conditions.responses * own).array())
                       .all();
    }
    if (are_modes) {
      mesh = std::move(trial);
      return true;
    }
  }
  combine_columns(mesh, certain);
  return true;
}

bool WholeLine::linearize(Mesh& mesh) {
  std::vector<Matrix> transfers;
  if (!condense(mesh, transfers)) return false;
  sweep(mesh, transfers);
  return impose_conditions(mesh);
}

Vector WholeLine::amplitudes(const Mesh& mesh, Index column) const {
  Vector largest = Vector::Zero(d_.slots());
  Matrix values;
  for (const Patch& patch : mesh.patches) {
    if (d_.is_layer(patch)) continue;
    d_.at_nodes(patch, column, values);
    largest = largest.cwiseMax(values.cwiseAbs().colwise().maxCoeff().transpose());
  }
  return largest;
}

void WholeLine::solve(Mesh& mesh) {
  constexpr double noise_margin = 30;
  // The highest derivatives follow from the state, and would only add their noise.
  const auto largest_ratio = [&](const Vector& changes, const Vector& sizes) {
    double worst = 0;
    for (int v = 0; v < d_.system.variables(); ++v) {
      for (int k = 0; k < std::max(d_.system.orders[v], 1); ++k) {
        const int slot = d_.slot(v, k);
        if (changes[slot] != 0) worst = std::max(worst, changes[slot] / sizes[slot]);
      }
    }
    return changes.allFinite() ? worst : HUGE_VAL;
  };
  const auto take_step = [&](double damping) {
    for (Patch& patch : mesh.patches) {
      patch.state.col(tangent::value) += damping * patch.state.col(tangent::step);
      patch.weights.col(tangent::value) += damping * patch.weights.col(tangent::step);
    }
  };

  std::vector<Patch> accepted;
  Vector last_step, last_sizes;
  double damping = 1;
  for (int iteration = 0; iteration < most_iterations && damping >= least_damping; ++iteration) {
    const bool defined = linearize(mesh);
    mesh.failure = budget_(
        static_cast<double>(mesh.patches.size()) * patch_cost_ * (1 + 0.1 * d_.system.states()),
        mesh);
    if (!mesh.failure.empty()) return;
    if (!defined && accepted.empty()) break;
    const Vector step = defined ? amplitudes(mesh, tangent::step) : Vector();
    if (defined && !accepted.empty()) {
      const Extents& extents = mesh.extents;
      const Vector allowed =
          d_.goal * error_scales(d_, extents.magnitudes(), extents.highest - extents.lowest) +
          noise_margin * (amplitudes(mesh, tangent::noise) + amplitudes(mesh, tangent::bias) +
                          epsilon * scales_);
      if (largest_ratio(step, allowed) <= 1) return take_step(1);
    }
    // A step is good if the next one is shorter: Deuflhard's test, which needs no scale for the
    // residuals.
    if (!accepted.empty() &&
        (!defined || !(largest_ratio(step, last_sizes) < largest_ratio(last_step, last_sizes)))) {
      // The first step solves a linear problem, and the later ones only refine it.
      if (defined && d_.system.is_linear && iteration > 1) return;
      mesh.patches = accepted;
      take_step(damping /= 4);
      continue;
    }
    accepted = mesh.patches;
    last_step = step;
    last_sizes = scales_.cwiseMax(step);
    take_step(damping = std::min(1.0, 2 * damping));
  }
  mesh.failure = "Newton's method finds no solution of the equations and conditions.";
}

std::vector<double> WholeLine::errors(const Mesh& mesh) {
  const Extents& extents = mesh.extents;
  const Vector ranges = extents.highest - extents.lowest;
  const Vector least = least_share * error_scales(d_, extents.magnitudes(), ranges);
  std::vector<std::pair<Index, Vector>> probes;
  for (Index column = tangent::probe; column < mesh.patches.front().state.cols();
       column = std::max(column + 1, d_.driven())) {
    const Vector own = amplitudes(mesh, column);
    // What a mode leaves unmoved is rounding, which no patch resolves.
    const double size = own.cwiseQuotient(scales_).maxCoeff();
    probes.emplace_back(column,
                        error_scales(d_, own, own).cwiseMax(mode_residual * size * scales_));
  }

  std::vector<double> ratios(mesh.patches.size(), HUGE_VAL);
  for_each_patch(mesh, [&](Collocation& collocation, Index i) {
    const Patch& patch = mesh.patches[i];
    if (!collocation.evaluate(patch)) return;
    collocation.measure_rounding(patch);
    const Vector magnitudes = collocation.values().cwiseAbs().colwise().maxCoeff();
    const Vector allowed = allowed_errors(
        d_, patch, error_scales(d_, magnitudes, ranges).cwiseMax(least).cwiseMax(epsilon * scales_),
        patch.weights.col(tangent::noise), d_.goal, d_.points());
    double ratio = tail_ratio(d_, patch.weights.col(tangent::value),
                              patch.weights.col(tangent::noise), allowed);
    if (ratio <= 1) ratio = std::max(ratio, collocation.defect(patch, allowed));
    const Vector quiet = Vector::Zero(patch.weights.rows());
    for (const auto& [column, scales] : probes) {
      if (d_.is_layer(patch)) break;
      ratio = std::max(
          ratio, tail_ratio(d_, patch.weights.col(column), quiet,
                            allowed_errors(d_, patch, scales, quiet, probe_goal, d_.points())));
    }
    ratios[i] = ratio;
  });
  return ratios;
}

}  // namespace jetpinn::patches

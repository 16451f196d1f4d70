#include "space/steady.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "space/coverage.hpp"

namespace jetpinn::space {
namespace {

constexpr int most_rounds = 100;
constexpr int most_steps_on_a_mesh = 15;
/// Of what marks patches, the share that the marked ones hold.
constexpr double marked_share = 0.9;
/// So many rounds without a gain show that there is none to be had.
constexpr std::size_t telling_rounds = 4;
/// Two degrees leave so much of the residual only where the solution is not smooth, or not
/// resolved.
constexpr double singular_rate = 0.5;
/// Even at a singular point, two more degrees leave less of the residual than this.
constexpr double futile_rate = 0.97;

/// How to halve a patch.
struct Mark {
  Axes axes;
  /// If set, again and again towards the corner at the upper end of these axes.
  std::optional<Axes> corner;
};

/// The corner at which the top two degrees are far larger than at any other, as at a singular
/// point.
std::optional<Axes> singular_corner(const Units& units, const Eigen::Ref<const Vector>& weights,
                                    const Vector& sizes) {
  constexpr double telling_ratio = 3;
  Vector squares = Vector::Zero(Index{1} << units.axes.count());
  for (Index corner = 0; corner < squares.size(); ++corner) {
    Vector values = Vector::Zero(sizes.size());
    for (Index unit = 0; unit < units.count(); ++unit) {
      const MultiIndex& degrees = units.degrees[unit];
      if (total_order(degrees) <= units.degree - 2) continue;
      double value = 1;
      for (int axis = 0; axis < max_coordinates; ++axis) {
        const bool is_negative = (corner >> axis & 1) == 0 && degrees[axis] % 2 == 1;
        value *= (is_negative ? -1 : 1) * std::sqrt(2.0 * degrees[axis] + 1);
      }
      for (Index f = 0; f < sizes.size(); ++f)
        values[f] += value * weights[f * units.count() + unit] / sizes[f];
    }
    squares[corner] = values.squaredNorm();
  }
  Index corner = 0;
  const double largest = squares.maxCoeff(&corner);
  squares[corner] = 0;
  if (!(largest > telling_ratio * telling_ratio * squares.maxCoeff())) return std::nullopt;
  return Axes(corner);
}

class Refinement {
 public:
  explicit Refinement(const Attempt& attempt) : attempt_(attempt) {}

  Outcome run() {
    for (int round = 0; round < most_rounds && remesh(); ++round) {
      const Matrix start = solver_->weights;
      Matrix error;
      const bool has_settled = settle_within_error(error);
      if (budget_.is_over()) break;
      if (const std::string where = solver_->rows.undefined(); !where.empty())
        return best_.fields ? best_ : Outcome{.failure = where + "."};
      const Vector imbalances = solver_->rows.imbalances();
      const Vector shares = solver_->error_shares(error);
      const Estimates estimates = estimate(error, start, imbalances, shares);
      history_.push_back(estimates);
      last_ = fields_of({solver_->weights});
      marks_.assign(solver_->mesh.patches.size(), {});
      if (estimates.error() <= attempt_.goal && has_settled && !needs_second_mesh()) {
        if (std::optional<Outcome> outcome = conclude(error, estimates)) return *outcome;
        continue;
      }
      if (has_settled && estimates.error() < best_.estimates.error() && estimates.error() < 1)
        keep(error, estimates);
      if (has_no_solution()) return no_solution();
      if (is_at_rounding()) break;
      mark_for(estimates, shares, imbalances);
    }
    if (!best_.fields) return {last_, {}, "Refining the patches led to no solution."};
    return best_;
  }

 private:
  void split(Partition& leaf, const Mark& mark) const {
    constexpr int levels_at_a_corner = 2;
    Partition* part = &leaf;
    for (int level = 0; level < (mark.corner ? levels_at_a_corner : 1); ++level) {
      part->split(d_.geometry.divisible(part->box, mark.axes));
      while (mark.corner && !part->is_leaf())
        part = &part->parts[(*mark.corner)[part->axis] ? 1 : 0];
    }
  }

  /// False if there is nothing to halve, or no room for it.
  bool remesh() {
    const std::vector<Partition*> leaves = partition_.leaves();
    for (std::size_t i = 0; i < marks_.size(); ++i) split(*leaves[i], marks_[i]);
    if (solver_ && std::ranges::all_of(leaves, &Partition::is_leaf)) return false;
    if (mesher_.clear(partition_, attempt_.goal, attempt_.most_patches()).is_too_large)
      return budget_.affords(0, HUGE_VAL);
    const Vector sizes = solver_ ? solver_->norm.sizes : Vector();
    solver_.reset();
    solver_ = std::make_unique<MeshSolver>(mesher_.mesh(partition_), budget_);
    if (!solver_->is_affordable(0)) return false;
    solver_->smoothing = attempt_.smoothing();
    if (last_) {
      solver_->norm.sizes = sizes;
      solver_->start_from(*last_);
      return true;
    }
    expected_ = std::make_unique<Expectation>(solver_->start_from_conditions());
    if (const CellFields* guess = attempt_.guess) {
      solver_->norm.sizes = Eigen::Map<const Vector>(guess->sizes.data(), guess->fields);
      if (!d_.system.is_linear) solver_->start_from(*guess);
    }
    return true;
  }

  /// Newton's method need not get far below the mesh's own error, which it gives too.
  bool settle_within_error(Matrix& error) {
    constexpr double roughest = 0.1;
    constexpr double share = 0.3;
    double expected = history_.empty() ? roughest : std::min(history_.back().embedded, roughest);
    while (true) {
      const double goal =
          d_.system.is_linear ? attempt_.goal : std::max(attempt_.goal, share * expected);
      const bool has_settled = settle(goal);
      if (budget_.is_over() || !solver_->rows.undefined().empty()) return false;
      error = solver_->error();
      expected = magnitude(error);
      if (!has_settled || !(share * goal > std::max(attempt_.goal, expected))) return has_settled;
    }
  }

  /// The rows' scales rest on the fields' sizes, which only the solution shows.
  bool settle(double goal) {
    constexpr int most_passes = 4;
    constexpr double harmless_ratio = 2;
    Vector& sizes = solver_->norm.sizes;
    bool has_settled = false;
    for (int pass = 0; pass < most_passes; ++pass) {
      has_settled = solver_->settle(goal, most_steps_on_a_mesh);
      const Vector measured = expected_->floored(
          solver_->norm.moments(solver_->weights).sizes(d_.system), solver_->rows);
      const Vector ratios = measured.cwiseQuotient(sizes);
      sizes = measured;
      if (ratios.maxCoeff() < harmless_ratio && ratios.minCoeff() > 1 / harmless_ratio) break;
      if (ratios.maxCoeff() > harmless_ratio * ratios.minCoeff()) solver_->discard_factors();
    }
    return has_settled;
  }

  [[nodiscard]] double magnitude(const Matrix& change) const {
    const Vector magnitudes = solver_->norm.moments(change).magnitudes(d_.system);
    return magnitudes.cwiseQuotient(solver_->norm.sizes).maxCoeff<Eigen::PropagateNaN>();
  }

  /// If each mesh leaves a share q of the error, the last change δ leaves δ·q/(1 − q).
  [[nodiscard]] Estimates estimate(const Matrix& error, const Matrix& start,
                                   const Vector& imbalances, const Vector& shares) const {
    constexpr double slowest = 0.75;
    Estimates estimates{magnitude(error), 0, solver_->residual(), imbalances.sum()};
    estimates.unsettled = attempt_.unsettled();
    estimates.rate = shares.dot(cell_rates()) / shares.sum();
    if (history_.empty() || !(history_.back().embedded > 0)) return estimates;
    const double rate = std::min(estimates.embedded / history_.back().embedded, slowest);
    estimates.extrapolated = magnitude(solver_->weights - start) * rate / (1 - rate);
    return estimates;
  }

  [[nodiscard]] std::shared_ptr<CellFields> fields_of(const std::vector<Matrix>& columns) const {
    auto fields = std::make_shared<CellFields>(solver_->mesh, columns);
    fields->sizes.assign(solver_->norm.sizes.begin(), solver_->norm.sizes.end());
    return fields;
  }

  /// Sensitivities cost a solve each, so they wait until the goal is in sight or the budget's end.
  void keep(const Matrix& error, const Estimates& estimates) {
    constexpr double in_sight = 10;
    const bool may_be_last = estimates.error() < in_sight * attempt_.goal ||
                             budget_.spent() > budget_.left() / in_sight ||
                             history_.size() % telling_rounds == 0;
    if (!attempt_.slopes.empty() && !may_be_last) return;
    const std::vector<Matrix> columns = attempt_.columns(*solver_, error);
    if (budget_.is_over()) return;
    best_ = {fields_of(columns), estimates};
    CellFields::Restart& restart = best_.fields->restart;
    restart.partition = partition_;
    restart.effects.resize(std::ssize(attempt_.slopes));
    for (Index k = 0; k < restart.effects.size(); ++k)
      restart.effects[k] = solver_->norm(columns[forward::column::first_sensitivity + k]);
    // An error is no smaller than what may be missing altogether.
    best_.failure = lacking_condition(solver_->mesh, *last_);
    best_.lacks_condition = !best_.failure.empty();
  }

  /// A solution that is easy to resolve asks for no refinement, and so may hide a free mode that is
  /// not. Nothing while the least mode's residual still falls with the degree.
  std::optional<Outcome> conclude(const Matrix& error, const Estimates& estimates) {
    // A condition at a point holds a mode the less firmly, the higher the degree.
    const double falling = 1.5 * std::pow(d_.units.degree / (d_.units.degree - 2.0), 2);
    const MeshSolver::Mode mode = solver_->least_mode();
    if (const std::string freedom = describe_freedom(mode); !freedom.empty())
      return Outcome{last_, {}, freedom, true};
    if (mode.low_resistance > falling * mode.resistance) {
      const Vector misses = solver_->rows.times(mode.weights);
      mark(solver_->rows.by_cell(misses, misses), mode.weights);
      return std::nullopt;
    }
    keep(error, estimates);
    return best_.fields ? std::optional(best_) : std::nullopt;
  }

  void mark(const Vector& parts, const Matrix& weights) {
    const Mesh& mesh = solver_->mesh;
    const Vector& sizes = solver_->norm.sizes;
    const Vector rates = cell_rates();
    for (const Index cell : cells_holding(parts, marked_share)) {
      const Mesh::Member& member = mesh.cells[cell];
      Mark& own = marks_[member.patch];
      own.axes |=
          leading_axes(tails_of(d_.units, *member.cell, weights.col(cell), sizes), d_.units.axes);
      if (!member.cell->is_cut() && rates[cell] > singular_rate && rates[cell] < futile_rate)
        own.corner = singular_corner(d_.units, weights.col(cell), sizes);
    }
  }

  [[nodiscard]] Vector cell_rates() const {
    return solver_->losses().binaryExpr(solver_->low_losses, [](double high, double low) {
      return high < low ? std::sqrt(high / low) : 1;
    });
  }

  void mark_for(const Estimates& estimates, const Vector& shares, const Vector& imbalances) {
    constexpr double comparable = 0.3;
    if (estimates.residual > comparable * estimates.error())
      mark(solver_->losses().cwiseProduct(solver_->norm.volumes()), solver_->weights);
    // An error may have its cause elsewhere, as at a corner.
    mark(shares, solver_->weights);
    if (estimates.imbalance > std::max(attempt_.goal, estimates.embedded))
      mark(imbalances.cwiseAbs2(), solver_->weights);
  }

  /// Where the degree gains little, only another mesh shows how far off the solution is.
  [[nodiscard]] bool needs_second_mesh() const {
    constexpr double far_below = 100;
    return history_.size() == 1 && !attempt_.is_near && history_.back().rate > singular_rate &&
           far_below * history_.back().error() > attempt_.goal;
  }

  [[nodiscard]] bool has_stalled() const {
    constexpr double least_gain = 0.8;
    if (history_.size() < telling_rounds) return false;
    return history_.back().error() >
           least_gain * history_[history_.size() - telling_rounds].error();
  }

  [[nodiscard]] bool is_at_rounding() const {
    constexpr double within_reach_of_rounding = 1e-10;
    return has_stalled() && history_.back().residual < within_reach_of_rounding;
  }

  [[nodiscard]] bool has_no_solution() const {
    if (history_.size() < telling_rounds || !history_.back().is_unbalanced() || is_at_rounding())
      return false;
    return has_stalled() ||
           std::ranges::all_of(history_.end() - telling_rounds + 1, history_.end(),
                               [](const Estimates& own) { return own.rate > futile_rate; });
  }

  [[nodiscard]] Outcome no_solution() const {
    return {
        last_, history_.back(),
        "No solution was found: however fine the patches, the equations and conditions stay out of "
        "balance. They may contradict one another, or make a layer too thin to find."};
  }

  const Attempt& attempt_;
  const Discretization& d_ = attempt_.d;
  Budget& budget_ = attempt_.budget;
  Mesher mesher_{d_};
  Partition partition_ = attempt_.first_partition(mesher_);
  std::unique_ptr<MeshSolver> solver_;
  std::unique_ptr<const Expectation> expected_;
  /// For each patch.
  std::vector<Mark> marks_;
  std::vector<Estimates> history_;
  std::shared_ptr<CellFields> last_;
  Outcome best_;
};

}  // namespace

Outcome solve_steady(const Attempt& attempt) {
  return Refinement(attempt).run();
}

}  // namespace jetpinn::space

#include "patches/initial_state.hpp"

#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "jets/plan.hpp"
#include "linalg/small.hpp"

namespace jetpinn::patches {
namespace {

/// Relations among the slots at one place, and the slots that may move to meet them.
class PointSystem {
 public:
  PointSystem(const Discretization& d, Matrix& slots) : d_(d), slots_(slots) {}

  void add(const analysis::Condition& condition) {
    const Points& at = condition.points;
    relations_.push_back({&condition.name, &condition.formula, condition.targets, at[0][0],
                          at.normals.empty() ? 0 : at.normals[0]});
  }

  void add_equations() {
    for (const auto& [name, formula] : d_.system.equations) {
      relations_.push_back(
          {&name, &formula, std::vector<double>(formula.outputs()), d_.segments.front().first, 0});
    }
  }

  /// Frees the state, or the highest derivatives.
  void free(bool highest) {
    for (int v = 0; v < d_.system.variables(); ++v) {
      const int order = d_.system.orders[v];
      for (int k = highest ? order : 0; k < order + (highest ? 1 : 0); ++k)
        free_.push_back(d_.slot(v, k));
    }
  }

  /// Gives what was undefined, if it could not even begin.
  std::string solve() {
    constexpr int most_iterations = 200;
    constexpr double least_damping = 1e-9;
    if (!linearize()) return undefined_;
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      factor();
      const Vector before = slots_.col(tangent::value);
      const Vector step = changes(rows_.col(tangent::value));
      const double miss = row_scales_.cwiseProduct(rows_.col(tangent::value)).norm();
      if ((step.array().abs() <= 4 * epsilon * before.array().abs()).all()) break;
      bool improved = false;
      for (double damping = 1; !improved && damping > least_damping; damping /= 4) {
        slots_.col(tangent::value) = before + damping * step;
        improved = linearize() && row_scales_.cwiseProduct(rows_.col(tangent::value)).norm() < miss;
      }
      if (improved) continue;
      slots_.col(tangent::value) = before;
      linearize();
      break;
    }
    return "";
  }

  /// Sets the unknowns' tangents, and appends the free modes.
  void follow() {
    factor();
    const auto unknowns = static_cast<Index>(d_.unknowns.size());
    slots_.rightCols(unknowns) = changes(rows_.rightCols(unknowns));
    const Matrix modes = column_scales_.asDiagonal() * solver_->null_space();
    slots_.conservativeResizeLike(Matrix::Zero(slots_.rows(), slots_.cols() + modes.cols()));
    slots_(free_, Eigen::lastN(modes.cols())) = modes;
  }

 private:
  struct Relation {
    const std::string* name;
    const Formula* formula;
    std::vector<double> targets;
    double place, normal;
  };

  bool linearize() {
    Index count = 0;
    for (const Relation& relation : relations_) count += relation.formula->outputs();
    rows_.resize(count, slots_.cols());
    Matrix by_slot = Matrix::Zero(count, d_.slots());
    const auto field = [&](const Argument& read) {
      RowVector sum = RowVector::Zero(slots_.cols());
      for (const auto& [orders, weight] : read.derivative)
        sum += weight * slots_.row(d_.slot(read.index, orders[0]));
      return sum;
    };
    std::vector<double> partials;
    Index row = 0;
    for (const auto& [name, formula, targets, place, normal] : relations_) {
      const Index outputs = formula->outputs();
      rows_.middleRows(row, outputs) =
          d_.linearized(*name, *formula, place, normal, slots_.cols(), field, partials);
      const double* partial = partials.data();
      for (const double target : targets) {
        rows_(row, tangent::value) -= target;
        for (const Argument& read : formula->arguments()) {
          for (std::size_t i = 0; read.kind == Argument::Kind::field && i < read.derivative.size();
               ++i) {
            by_slot(row, d_.slot(read.index, read.derivative[i].orders[0])) +=
                read.derivative[i].weight * *partial;
          }
          ++partial;
        }
        if (!rows_.row(row++).allFinite()) {
          undefined_ =
              fmt::format("'{}' {} at {} = {:.6g}", *name,
                          std::isfinite(rows_(row - 1, tangent::value)) ? "has no finite derivative"
                                                                        : "is not a finite number",
                          d_.system.range.name, place);
          return false;
        }
      }
    }
    jacobian_.resize(count, static_cast<Index>(free_.size()));
    for (Index i = 0; i < jacobian_.cols(); ++i) jacobian_.col(i) = by_slot.col(free_[i]);
    return true;
  }

  /// Rows and columns are brought to a like size first, so that the rank does not depend on units.
  void factor() {
    constexpr double least_pivot = 1e-10;
    constexpr int sweeps = 6;
    if (solver_ && factored_ == jacobian_) return;
    factored_ = jacobian_;
    Matrix scaled = jacobian_;
    row_scales_.setOnes(scaled.rows());
    column_scales_.setOnes(scaled.cols());
    const auto evening = [](double size) { return size > 0 ? 1 / std::sqrt(size) : 1; };
    for (int sweep = 0; sweep < sweeps && scaled.size() > 0; ++sweep) {
      const Vector rows = scaled.cwiseAbs().rowwise().maxCoeff().unaryExpr(evening);
      const Vector columns = scaled.cwiseAbs().colwise().maxCoeff().transpose().unaryExpr(evening);
      scaled = rows.asDiagonal() * scaled * columns.asDiagonal();
      row_scales_.array() *= rows.array();
      column_scales_.array() *= columns.array();
    }
    solver_.emplace(scaled, least_pivot);
  }

  /// The changes of all slots that cancel these misses.
  [[nodiscard]] Matrix changes(const Matrix& misses) const {
    const Matrix moved =
        -(column_scales_.asDiagonal() * solver_->solve(row_scales_.asDiagonal() * misses));
    Matrix all = Matrix::Zero(d_.slots(), misses.cols());
    all(free_, Eigen::all) = moved;
    return all;
  }

  const Discretization& d_;
  Matrix& slots_;
  std::vector<Relation> relations_;
  std::vector<int> free_;
  Matrix rows_, jacobian_, factored_;
  Vector row_scales_, column_scales_;
  std::optional<linalg::MinimumNorm> solver_;
  std::string undefined_;
};

bool reads_highest(const analysis::LineSystem& system, const Formula& formula) {
  return std::any_of(formula.arguments().begin(), formula.arguments().end(),
                     [&](const Argument& read) {
                       return read.kind == Argument::Kind::field &&
                              jets::order(read.derivative) == system.orders[read.index];
                     });
}

}  // namespace

InitialState initial_state(const Discretization& d, const Guess& guess) {
  const analysis::LineSystem& system = d.system;
  InitialState start{Matrix::Zero(d.slots(), d.driven())};
  for (int v = 0; v < system.variables(); ++v) {
    for (int k = 0; k <= system.orders[v]; ++k)
      start.slots(d.slot(v, k), tangent::value) = guess(v, k, system.range.lower);
  }
  PointSystem conditions(d, start.slots);
  conditions.free(false);
  bool coupled = false;
  for (const analysis::Condition& condition : system.conditions) {
    if (!system.is_at_start(condition)) continue;
    conditions.add(condition);
    coupled |= reads_highest(system, condition.formula);
  }
  if (coupled) {
    conditions.add_equations();
    conditions.free(true);
  }
  start.undefined = conditions.solve();
  if (!start.undefined.empty()) return start;

  // A shorter first window brings an algebraic variable no nearer to its guess.
  if (!coupled && std::count(system.orders.begin(), system.orders.end(), 0) > 0) {
    PointSystem equations(d, start.slots);
    equations.add_equations();
    equations.free(true);
    equations.solve();
  }
  conditions.follow();
  return start;
}

}  // namespace jetpinn::patches

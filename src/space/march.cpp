#include "space/march.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "space/coverage.hpp"
#include "space/degree.hpp"

namespace jetpinn::space {
namespace {

constexpr int most_steps_on_a_slab = 8;
/// Of a slab's allowed squared error, the parts that its length and its patches may cause.
constexpr double time_allowance = 0.4;
constexpr double space_allowance = 1 - time_allowance;

double sum_of(const Point& tails) {
  return std::accumulate(tails.begin(), tails.end(), 0.0);
}

/// One march over the whole span.
class Pass {
 public:
  /// Errors are held against the largest size so far, or the expected one, but against no more of
  /// that than `size_limits`.
  Pass(const Attempt& attempt, double strictness, Vector size_limits)
      : attempt_(attempt), strictness_(strictness), size_limits_(std::move(size_limits)) {
    geometry_.begin = span_.lower;
    if (attempt.is_near) wanted_ = attempt.guess->restart.duration;
  }

  Outcome run() {
    while (geometry_.begin < span_.upper && outcome_.failure.empty()) {
      choose_duration();
      if (!prepare()) continue;
      const bool has_settled = settle();
      if (budget_.is_over()) {
        stop("");
      } else if (!has_settled) {
        shorten(0.25);
      } else if (!refine()) {
        accept();
      }
    }
    return finish();
  }

  /// By how much less strict the size that errors were held against was than it need have been.
  [[nodiscard]] double laxity(const Vector& sizes) const {
    return sizes_.cwiseQuotient(largest_.cwiseMax(sizes.cwiseMin(sizes_))).maxCoeff();
  }

 private:
  /// The squared errors that a slab makes itself, relative to what is allowed.
  struct LocalErrors {
    double in_time = 0;
    /// For each cell.
    Vector in_space;
    std::vector<Axes> axes;
  };

  [[nodiscard]] double local_goal() const {
    constexpr double share = 0.25;
    constexpr double loosest = 0.05;
    return std::min(share * haste_ * strictness_ * attempt_.goal, loosest);
  }

  /// An error in a small cell of a short slab is soon diluted, as where a start disagrees with the
  /// boundary. No refinement would remove that one.
  [[nodiscard]] double importance(double volume) const {
    constexpr double lasting = 300;
    return volume * std::min(1.0, lasting * std::max(volume, geometry_.duration / span_.length())) /
           std::pow(local_goal(), 2);
  }

  void stop(const std::string& cause) {
    outcome_.failure = fmt::format("The march has stopped at {} = {:.6g}{}.", span_.name,
                                   geometry_.begin, cause.empty() ? "" : ": " + cause);
  }

  void choose_duration() {
    constexpr double slack = 1.02;
    const double cut = *std::ranges::upper_bound(geometry_.cuts[time_], geometry_.begin);
    const double left = cut - geometry_.begin;
    const double duration = left < slack * wanted_ ? left : left < 2 * wanted_ ? left / 2 : wanted_;
    end_ = duration == left ? cut : geometry_.begin + duration;
    if (solver_ && std::abs(duration / geometry_.duration - 1) > slack - 1)
      solver_->discard_factors();
    geometry_.duration = duration;
  }

  void shorten(double factor) {
    wanted_ = factor * geometry_.duration;
    was_shortened_ = true;
    if (geometry_.divisible(geometry_.root(), only(time_)).any()) return;
    const std::string undefined = solver_ ? solver_->rows.undefined() : "";
    stop(undefined.empty() ? "no slab is short enough, as where a solution blows up" : undefined);
  }

  /// False if the slab has to be chosen anew.
  bool prepare() {
    if (!is_static_) forget_mesh();
    const Mesher::Clearing clearing =
        mesher_.clear(partition_, local_goal(), attempt_.most_patches());
    if (clearing.has_split) solver_.reset();
    if (clearing.needs_shorter_slab) {
      shorten(0.5);
      return false;
    }
    if (!solver_ && !clearing.is_too_large)
      solver_ = std::make_unique<MeshSolver>(mesher_.mesh(partition_), budget_);
    if (clearing.is_too_large ? !budget_.affords(0, HUGE_VAL)
                              : !solver_->is_affordable(stored_bytes_)) {
      stop("");
      return false;
    }
    solver_->smoothing = attempt_.smoothing();
    if (slabs_.empty()) {
      start();
    } else {
      solver_->rows.start_from(*slabs_.back());
    }
    const CellFields* guess = tried_           ? tried_.get()
                              : slabs_.empty() ? nullptr
                                               : slabs_.back().get();
    if (guess != nullptr && !system_.is_linear) solver_->start_from(*guess);
    solver_->norm.sizes = sizes_;
    return true;
  }

  void start() {
    constexpr double usual_share = 0.3;
    const Expectation expected = solver_->start_from_conditions();
    if (expected_) return;
    expected_ = std::make_unique<Expectation>(expected);
    sizes_ = least_sizes_ = size_limits_.cwiseMin(usual_share * expected.sizes);
  }

  void forget_mesh() {
    solver_.reset();
    mesher_.forget();
  }

  [[nodiscard]] Vector own_sizes() const {
    return solver_->norm.moments(solver_->weights).sizes(system_);
  }

  bool settle() {
    constexpr double harmless_ratio = 3;
    bool has_settled = solver_->settle(local_goal(), most_steps_on_a_slab);
    const Vector sizes = own_sizes();
    if (has_settled && (sizes.array() > harmless_ratio * sizes_.array()).any()) {
      solver_->norm.sizes = sizes.cwiseMax(sizes_);
      has_settled = solver_->settle(local_goal(), most_steps_on_a_slab);
    }
    tried_ = has_settled && !system_.is_linear
                 ? std::make_shared<CellFields>(solver_->mesh, std::vector{solver_->weights})
                 : nullptr;
    return has_settled;
  }

  [[nodiscard]] LocalErrors local_errors() const {
    constexpr double loss_share = 0.1;
    const Mesh& mesh = solver_->mesh;
    const Vector losses = solver_->losses();
    LocalErrors errors{0, Vector(mesh.size()), {}};
    for (Index cell = 0; cell < mesh.size(); ++cell) {
      const Cell& own = *mesh.cells[cell].cell;
      const Point tails = tails_of(d_.units, own, solver_->weights.col(cell), solver_->norm.sizes);
      const double sum = sum_of(tails);
      const double error = importance(own.volume) * std::max(sum, loss_share * losses[cell]);
      const double in_time = sum > 0 ? tails[time_] / sum : 0.5;
      errors.in_time += in_time * error;
      errors.in_space[cell] = (1 - in_time) * error;
      errors.axes.push_back(geometry_.divisible(mesh.patches[mesh.cells[cell].patch]->box,
                                                leading_axes(tails, d_.units.axes) & ~only(time_)));
    }
    return errors;
  }

  /// The length at which a smooth solution would take up a share of the allowance.
  [[nodiscard]] double best_factor(double share) const {
    return std::pow(share * time_allowance / errors_.in_time, 0.5 / (d_.units.degree - 1));
  }

  /// False if the slab is good enough, or can be no better.
  bool refine() {
    constexpr double marked_share = 0.95;
    errors_ = local_errors();
    const double in_space = errors_.in_space.sum();
    if (errors_.in_time + in_space <= 1) return false;
    std::vector<Axes> marks(solver_->mesh.patches.size());
    if (in_space > space_allowance) {
      for (const Index cell : cells_holding(errors_.in_space, marked_share))
        marks[solver_->mesh.cells[cell].patch] |= errors_.axes[cell];
    }
    const bool splits = std::ranges::any_of(marks, &Axes::any);
    // What the patches miss shows in the time's tails too.
    if (!splits || (errors_.in_time > time_allowance && errors_.in_time > in_space / 10))
      shorten(std::clamp(best_factor(0.3), 0.25, was_shortened_ ? 0.5 : 0.8));
    if (!splits) return true;
    const std::vector<Partition*> leaves = partition_.leaves();
    for (std::size_t i = 0; i < marks.size(); ++i) leaves[i]->split(marks[i]);
    solver_.reset();
    was_split_ = true;
    pace();
    return true;
  }

  /// A march that would not last out its budget gives up accuracy, and so still comes to an end.
  void pace() {
    constexpr double head_start = 0.1;
    constexpr double reserve = 0.2;
    const double progress = (geometry_.begin - span_.lower) / span_.length();
    const bool is_behind =
        funds_ - budget_.left() > (head_start + (1 - head_start - reserve) * progress) * funds_;
    haste_ = is_behind ? std::min(2 * haste_, 1e12) : std::max(haste_ / 2, 1.0);
    outcome_.was_hurried |= is_behind;
  }

  void accept() {
    const std::vector<Matrix> columns = attempt_.columns(*solver_, solver_->error());
    const auto slab = std::make_shared<CellFields>(solver_->mesh, columns);
    const double share = geometry_.duration / span_.length();
    for (std::size_t c = 0; c < columns.size(); ++c)
      moments_[c].add(solver_->norm.moments(columns[c]), share);
    squared_residual_ += share * std::pow(solver_->residual(), 2);
    const Vector& volumes = solver_->norm.volumes();
    // Each slab has one vote, since an error that has grown large makes the low losses large too.
    rates_ +=
        std::fmin(volumes.dot(solver_->losses().cwiseProduct(solver_->low_losses).cwiseSqrt()) /
                      volumes.dot(solver_->low_losses),
                  1.0);
    imbalance_ += solver_->rows.imbalances().sum();
    largest_ = largest_.cwiseMax(own_sizes());
    sizes_ = least_sizes_.cwiseMax(largest_);
    stored_bytes_ += 2 * sizeof(double) * static_cast<double>(slab->weights.size());
    if (slabs_.empty()) {
      restart_.partition = partition_;
      restart_.duration = geometry_.duration;
    }
    slabs_.push_back(slab);
    tried_.reset();

    outcome_.failure = lacking_condition(solver_->mesh, *slab);
    if (end_ == span_.upper && outcome_.failure.empty()) {
      outcome_.failure = describe_freedom(solver_->least_mode());
      final_sizes_ = expected_->floored(moments_[0].sizes(system_), solver_->rows);
    }
    outcome_.lacks_condition = !outcome_.failure.empty();
    if (end_ < span_.upper) go_on();
    geometry_.begin = end_;
  }

  void go_on() {
    constexpr double worth_a_factor = 1.25;
    constexpr double fastest_growth = 4;
    const double growth = std::min(best_factor(0.3), was_shortened_ ? 1 : fastest_growth);
    // Where each slab needs a new factor anyway, any gain is worth having.
    const bool grows = growth > (was_split_ || !system_.is_linear ? 1 : worth_a_factor);
    if (grows) wanted_ = std::max(wanted_, growth * geometry_.duration);
    was_shortened_ = was_split_ = false;
    pace();
    join_calm_patches(grows);
    // A slab's start has other sites at a cut.
    if (geometry_.is_cut(time_, geometry_.begin) || geometry_.is_cut(time_, end_)) forget_mesh();
  }

  void join_calm_patches(bool needs_factor) {
    constexpr double calm_share = 0.1;
    // Fewer would not pay for a new factor.
    constexpr double least_joined = 0.1;
    const Mesh& mesh = solver_->mesh;
    const double calm = calm_share * space_allowance / static_cast<double>(mesh.size());
    Vector by_patch = Vector::Zero(std::ssize(mesh.patches));
    for (Index cell = 0; cell < mesh.size(); ++cell)
      by_patch[mesh.cells[cell].patch] += errors_.in_space[cell];
    Partition joined = mesh.partition;
    double count = 0;
    joined.join([&](const Partition& lower, const Partition& upper, int /*axis*/) {
      const Box box{lower.box.lower, upper.box.upper};
      const bool joins = by_patch[lower.index] + by_patch[upper.index] < calm &&
                         mesher_.unclear_axes(box, local_goal()).none() &&
                         error_in_space(box) < calm;
      count += joins ? 1 : 0;
      return joins;
    });
    if (count <= (needs_factor ? 0 : least_joined * static_cast<double>(by_patch.size()))) return;
    partition_ = std::move(joined);
    solver_.reset();
  }

  /// What the last slab's tails would be on this one patch.
  double error_in_space(const Box& box) {
    const std::shared_ptr<const Patch> patch = mesher_.patch(box);
    double error = 0;
    for (std::size_t cell = 0; cell < patch->cells.size(); ++cell) {
      const Cell& own = patch->cells[cell];
      const Point tails =
          tails_of(d_.units, own, projection(d_, *patch, cell, *slabs_.back()), sizes_);
      error += importance(own.volume) * (sum_of(tails) - tails[time_]);
    }
    return error;
  }

  Outcome finish() {
    if (slabs_.empty()) return outcome_;
    outcome_.fields = std::make_shared<CellFields>(slabs_, time_);
    const Vector& sizes = outcome_.failure.empty() ? final_sizes_ : sizes_;
    outcome_.fields->sizes.assign(sizes.begin(), sizes.end());
    if (!outcome_.failure.empty()) return outcome_;
    const auto magnitude = [&](Index column) {
      return moments_[column]
          .magnitudes(system_)
          .cwiseQuotient(sizes)
          .maxCoeff<Eigen::PropagateNaN>();
    };
    const double rescaled = std::max(laxity(sizes), 1.0);
    outcome_.estimates = {magnitude(forward::column::correction),      0,
                          rescaled * std::sqrt(squared_residual_),     rescaled * imbalance_,
                          rates_ / static_cast<double>(slabs_.size()), attempt_.unsettled()};
    restart_.strictness = strictness_;
    restart_.effects.resize(std::ssize(attempt_.slopes));
    for (Index k = 0; k < restart_.effects.size(); ++k)
      restart_.effects[k] = magnitude(forward::column::first_sensitivity + k);
    outcome_.fields->restart = restart_;
    return outcome_;
  }

  const Attempt& attempt_;
  double strictness_;
  Vector size_limits_;
  const Discretization& d_ = attempt_.d;
  Geometry& geometry_ = attempt_.d.geometry;
  const System& system_ = d_.system;
  Budget& budget_ = attempt_.budget;
  const double funds_ = budget_.left();
  const int time_ = system_.time;
  const Range& span_ = system_.domain.ranges[time_];
  const bool is_static_ = geometry_.is_static();

  Mesher mesher_{d_};
  Partition partition_ = attempt_.first_partition(mesher_);
  std::unique_ptr<MeshSolver> solver_;
  /// The next slab's length, unless a cut comes first; and the present slab's end.
  double wanted_ = span_.length() / 4;
  double end_ = 0;
  bool was_shortened_ = false;
  bool was_split_ = false;
  /// By how much the budget has loosened the local goal.
  double haste_ = 1;
  LocalErrors errors_;
  /// The present slab as last solved.
  std::shared_ptr<const CellFields> tried_;

  std::unique_ptr<const Expectation> expected_;
  Vector least_sizes_;
  Vector largest_ = Vector::Zero(system_.field_count());
  Vector sizes_;
  Vector final_sizes_;

  std::vector<std::shared_ptr<const CellFields>> slabs_;
  double stored_bytes_ = 0;
  /// For each column of a response.
  std::vector<Moments> moments_ = std::vector(
      forward::column::first_sensitivity + attempt_.slopes.size(), Moments(system_.field_count()));
  double squared_residual_ = 0;
  double imbalance_ = 0;
  /// The sum of the slabs' `Estimates::rate`.
  double rates_ = 0;
  CellFields::Restart restart_;
  Outcome outcome_;
};

Vector sizes_of(const CellFields& fields) {
  return Eigen::Map<const Vector>(fields.sizes.data(), fields.fields);
}

}  // namespace

Outcome march(const Attempt& attempt) {
  constexpr int most_passes = 4;
  constexpr double aim = 0.4;
  constexpr double loosening = 10;
  constexpr double greatest_tightening = 1e-5;
  // Local errors below this are rounding.
  constexpr double finest_goal = 3e-14;
  const CellFields* guess = attempt.guess;
  const double strictest = std::min(finest_goal / attempt.goal, 1.0);
  double strictness = std::max(guess != nullptr ? guess->restart.strictness : 1, strictest);
  Vector size_limits = guess != nullptr
                           ? sizes_of(*guess)
                           : Vector::Constant(attempt.d.system.field_count(), HUGE_VAL);
  Outcome best;
  for (int count = 0; count < most_passes; ++count) {
    const double funds = attempt.budget.left();
    Discretization d(attempt.d.system, attempt.d.geometry.unknowns,
                     degree_for(attempt.d.geometry, strictness * attempt.goal));
    const Attempt own{d, attempt.budget, attempt.goal, attempt.slopes, guess, attempt.is_near};
    Pass pass(own, strictness, size_limits);
    Outcome outcome = pass.run();
    if (!outcome.failure.empty()) {
      if (best.fields && !outcome.lacks_condition) return best;
      const bool was_too_large = attempt.budget.is_over();
      attempt.budget.start_afresh();
      if (!was_too_large || attempt.budget.is_over() || count + 1 == most_passes) return outcome;
      // A rough answer is better than none.
      strictness *= loosening;
      continue;
    }
    const double error = outcome.estimates.error();
    const bool gains = !best.fields || error < best.estimates.error() / 2 || error > 1;
    size_limits = sizes_of(*outcome.fields);
    const double change = aim * attempt.goal / error * std::max(pass.laxity(size_limits), 1.0);
    // The next solve in a fit may ease off again.
    outcome.fields->restart.strictness = std::min(strictness * std::clamp(change, 1.0, 2.0), 1.0);
    // The next pass would take longer than this one.
    outcome.was_hurried |=
        error > attempt.goal && attempt.budget.left() < 2 * (funds - attempt.budget.left());
    const bool is_last = outcome.was_hurried || error <= attempt.goal || !gains ||
                         strictness == strictest || strictness > 1;
    if (!best.fields || error < best.estimates.error()) best = std::move(outcome);
    if (is_last) break;
    strictness = std::max(strictness * std::clamp(change, greatest_tightening, 1.0), strictest);
  }
  return best;
}

}  // namespace jetpinn::space

#include "optimize/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <ceres/version.h>

#define JETPINN_CERES_UP_TO_2_2 (CERES_VERSION_MAJOR == 2 && CERES_VERSION_MINOR <= 2)
#if JETPINN_CERES_UP_TO_2_2
#include <glog/logging.h>
#endif

namespace jetpinn::optimize {
namespace {

/// Ceres drops history pairs with s·y ≤ 1e-14, so each run sees a loss that starts at this value,
/// and a new run starts once it has fallen to `rescale_below`.
constexpr double first_cost = 1e6;
constexpr double rescale_below = 1e-6;

/// The state that outlives one Ceres run. It keeps the best point itself, since after a failure or
/// an abort Ceres hands back the first one.
class Search final : public ceres::IterationCallback {
 public:
  Search(Objective& objective, const LbfgsSettings& settings, double* best, const Monitor& monitor)
      : objective_(objective), settings_(settings), monitor_(monitor), best_(best) {}

  Outcome outcome{0, std::numeric_limits<double>::infinity(), ""};
  double scale = 1;

  bool evaluate(const double* x, double* cost, double* gradient) {
    if (gradient == nullptr) {
      spare_gradient_.resize(objective_.size());
      gradient = spare_gradient_.data();
    }
    const double loss = objective_.evaluate(x, gradient);
    ++evaluations_;
    Eigen::Map<Eigen::ArrayXd> slope(gradient, objective_.size());
    slope *= scale;
    *cost = scale * loss;
    if (!std::isfinite(*cost + slope.sum())) return false;
    if (loss < outcome.loss) {
      outcome.loss = loss;
      if (x != best_) std::copy_n(x, objective_.size(), best_);
    }
    return true;
  }

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override {
    if (summary.iteration > 0) ++outcome.iterations;
    if (summary.iteration > 0 && monitor_ && !monitor_(outcome.iterations, outcome.loss, best_)) {
      outcome.stop_reason = stop::interrupted;
    } else if (summary.gradient_max_norm <= scale * settings_.gradient_tolerance) {
      outcome.stop_reason = stop::gradient;
    } else if (outcome.iterations >= settings_.iterations) {
      outcome.stop_reason = stop::iterations;
    } else if (evaluations_ >= settings_.evaluations) {
      outcome.stop_reason = stop::evaluations;
    }
    const bool go_on = outcome.stop_reason.empty() && summary.cost > rescale_below;
    return go_on ? ceres::SOLVER_CONTINUE : ceres::SOLVER_TERMINATE_SUCCESSFULLY;
  }

  [[nodiscard]] int size() const { return static_cast<int>(objective_.size()); }

 private:
  Objective& objective_;
  const LbfgsSettings& settings_;
  const Monitor& monitor_;
  double* best_;
  int evaluations_ = 0;
  std::vector<double> spare_gradient_;
};

class Function final : public ceres::FirstOrderFunction {
 public:
  explicit Function(Search& search) : search_(search) {}

  bool Evaluate(const double* x, double* cost, double* gradient) const override {
    return search_.evaluate(x, cost, gradient);
  }
  [[nodiscard]] int NumParameters() const override { return search_.size(); }

 private:
  Search& search_;
};

#if JETPINN_CERES_UP_TO_2_2
/// Under SILENT, the line search still logs warnings. glog has one level for the whole process, so
/// the last of overlapping searches restores it. Fatal errors always show.
class Silence {
 public:
  Silence() {
    const std::scoped_lock lock(mutex);
    if (searches++ == 0) level = std::exchange(FLAGS_minloglevel, google::GLOG_FATAL);
  }
  ~Silence() {
    const std::scoped_lock lock(mutex);
    if (--searches == 0) FLAGS_minloglevel = level;
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

 private:
  static inline std::mutex mutex;
  static inline int searches = 0;
  static inline int level = 0;
};
#endif

void run_ceres(Search& search, const LbfgsSettings& settings, std::vector<double> start) {
  ceres::GradientProblemSolver::Options options;
  options.max_lbfgs_rank = settings.history;
  options.use_approximate_eigenvalue_bfgs_scaling = true;
  options.max_num_iterations = std::numeric_limits<int>::max();
  options.function_tolerance = 0;
  options.gradient_tolerance = 0;
  options.parameter_tolerance = 0;
  options.min_line_search_step_size = 1e-16;
  options.logging_type = ceres::SILENT;
  options.callbacks = {&search};
#if JETPINN_CERES_UP_TO_2_2
  const ceres::GradientProblem problem(new Function(search));
  const Silence silence;
#else
  const ceres::GradientProblem problem(std::make_unique<Function>(search));
#endif
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, problem, start.data(), &summary);
}

}  // namespace

Outcome lbfgs(Objective& objective, const LbfgsSettings& settings, double* x,
              const Monitor& monitor) {
  Search search(objective, settings, x, monitor);
  Outcome& outcome = search.outcome;
  if (double cost = 0; !search.evaluate(x, &cost, nullptr)) outcome.stop_reason = stop::undefined;
  // Ceres calls a stalled search converged; a fresh history often gets it going again.
  while (outcome.stop_reason.empty()) {
    const double before = outcome.loss;
    search.scale = first_cost / before;
    if (std::isfinite(search.scale)) run_ceres(search, settings, {x, x + objective.size()});
    if (outcome.stop_reason.empty() && !(outcome.loss < (1 - 1e-6) * before)) {
      outcome.stop_reason = stop::stalled;
    }
  }
  return outcome;
}

}  // namespace jetpinn::optimize

#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/geometry.hpp"
#include "jetpinn/network.hpp"
#include "jetpinn/placement.hpp"
#include "jetpinn/solution.hpp"

namespace jetpinn {

enum class Method : std::uint8_t {
  /// Patches where they can solve the problem, unless an option is meant for the network.
  automatic,
  network,
  patches,
};

enum class Optimizer : std::uint8_t { adam, lbfgs, gauss_newton };

struct Stage {
  Optimizer optimizer = Optimizer::adam;
  /// 0 lets the stage decide.
  int iterations = 0;
};

/// Reads a list such as "adam:3000,lbfgs,gauss-newton".
std::vector<Stage> parse_stages(const std::string& text);
const char* name(Optimizer optimizer);

enum class Precision : std::uint8_t {
  float32,
  float64,
  mixed,  ///< Adam in float32, the rest in float64
};

struct AdamOptions {
  enum class Schedule : std::uint8_t { constant, cosine, exponential };

  double rate = 5e-3;
  /// Positive and bounded unknowns move as logarithms, so this is a relative change a step.
  double unknown_rate = 1e-2;
  /// The decaying schedules end at a hundredth of the rates.
  Schedule schedule = Schedule::cosine;
};

struct LbfgsOptions {
  /// 0 means 50, or up to 300 for a small network in space, whose evaluations cost far more.
  int history = 0;
  int evaluations = std::numeric_limits<int>::max();
  double gradient_tolerance = 0;
};

/// The state after one iteration.
struct Progress {
  Optimizer optimizer = Optimizer::adam;
  /// Counted over the whole run.
  int iteration = 0;
  double loss = 0;
  std::vector<double> unknowns;
  /// The fields as they now are. It can be called only while the progress is being reported.
  std::function<Solution()> snapshot{};
  /// The latest estimate of the fields' relative error, once there is one.
  std::optional<double> error{};
  /// The share that is spent of the time limit, or else of the budget of work or iterations.
  double budget_used = 0;
};

/// The defaults need no tuning.
struct Options {
  /// Left empty: a little Adam and L-BFGS, then Gauss-Newton, retried until the checks pass. Else
  /// nothing but the listed stages moves the estimates.
  std::vector<Stage> stages;
  Precision precision = Precision::mixed;
  GradientMode gradient = GradientMode::adjoint;
  /// For weights and points. The same seed and thread count give the same bits.
  std::uint64_t seed = 0;
  Placement placement;

  /// Scale inputs, fields, unknowns and residuals, and weight the terms. Switch it off only to
  /// reproduce a published recipe, whose loss is then the plain sum of weighted mean squares.
  bool scale = true;
  /// Indexed by `FieldOptions::network`.
  std::vector<NetworkOptions> networks;
  /// Points for each equation; 0 leaves it to the solver.
  int points = 0;
  Layout layout = Layout::graded;
  /// Draw new points for each of Adam's steps.
  bool redraw = false;
  AdamOptions adam;
  LbfgsOptions lbfgs;

  /// How many starts to try; 0 leaves it to the search. Raise it if the readings oscillate, so that
  /// the fit may have many local minima.
  int starts = 0;
  /// The largest estimated relative error of the fields that still counts as converged.
  double tolerance = 1e-3;
  /// In bytes. Patches stop there, and Gauss-Newton leaves to L-BFGS a network that needs more.
  double memory_limit = 2e9;

  /// Go on from an earlier solution of this problem, and take its iterations off the stages'
  /// counts.
  std::optional<Solution> resume;
  int resumed_iterations = 0;

  /// Called after each iteration. Returning false ends the run, with the best state so far.
  /// Ranks may each have their own, or none.
  std::function<bool(const Progress&)> progress;

  Method method = Method::automatic;
  /// In seconds. It replaces a network's budget of work, so the result may depend on the machine's
  /// speed. A run that is still going then is stopped at the end of its iteration.
  std::optional<double> time_limit;

  /// Throws `InputError` for a value out of range.
  void validate() const;
};

}  // namespace jetpinn

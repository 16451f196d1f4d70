#include "patches/solver.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "jetpinn/error.hpp"
#include "patches/initial_state.hpp"
#include "patches/march.hpp"
#include "patches/outcome.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::patches {
namespace {

/// A step of a fit may take this many times the work of the last.
constexpr double budget_growth = 30;
constexpr double work_between_reports = 1e8;
constexpr double least_rough_goal = 1e-6;
/// Meshes are copied while they are solved, and kept as fields.
constexpr double copies_of_a_mesh = 5;
/// Surplus conditions that are missed by more than this may be met from another guess.
constexpr double suspicious_violation = 1e-6;

int points_for(double goal) {
  constexpr int fewest = 8;
  const auto digits = static_cast<int>(std::lround(-std::log10(goal)));
  return std::clamp(2 * digits - fewest, fewest, Scheme::most_points);
}

/// Where breaks keep the patches short anyway, a low degree does.
int rough_points(std::size_t breaks) {
  constexpr std::size_t many_breaks = 200;
  return breaks < many_breaks ? 8 : 5;
}

/// Each observed field at its earliest reading, and the others at this level.
Guess level_guess(const Line& line, double level) {
  std::vector<double> levels(line.system.variables(), level);
  std::vector<double> earliest(levels.size(), HUGE_VAL);
  for (std::size_t f = 0; f < line.problem.fields.size(); ++f) {
    if (line.problem.fields[f].options.positive) levels[f] = 1;
  }
  for (const Term& term : line.problem.terms) {
    if (term.role != Term::Role::observation || !term.formula.is_plain() || !term.region.cloud)
      continue;
    for (std::size_t row = 0; row < term.values.size(); ++row) {
      const Argument& read = term.formula.arguments()[row % term.formula.outputs()];
      const double place = term.region.cloud->coordinates[row / term.formula.outputs()];
      if (!problem::is_field_value(read) || !(place < earliest[read.index]) ||
          std::isnan(term.values[row]))
        continue;
      earliest[read.index] = place;
      levels[read.index] = term.values[row];
    }
  }
  return
      [=](int variable, int order, double /*place*/) { return order == 0 ? levels[variable] : 0; };
}

Subdivision subdivision_at(const Discretization& d, const std::vector<double>& shares_of_line) {
  Subdivision subdivision;
  for (const Segment& segment : d.segments) {
    std::vector<double>& shares = subdivision.emplace_back();
    for (const double share : shares_of_line) {
      const double place = d.system.range.lower + share * d.system.range.length();
      if (!segment.place && place > segment.lower && place < segment.upper)
        shares.push_back((place - segment.lower) / (segment.upper - segment.lower));
    }
  }
  return subdivision;
}

/// A smoothed step counts, since its width is an absolute value.
bool switches_with_state(const Formula& formula) {
  using expression::Op;
  const expression::Expression own = problem::expressions_in(formula).front();
  const std::vector<int> nodes = own.graph->beneath(own.outputs);
  return std::any_of(nodes.begin(), nodes.end(), [&](int node) {
    const Op op = (*own.graph)[node].op;
    return (*own.graph)[node].has_state &&
           (op == Op::floor || op == Op::sign || op == Op::abs || op == Op::atan2);
  });
}

/// Whether the equations may jump where only the solution shows it.
bool has_hidden_switches(const analysis::LineSystem& system) {
  return std::any_of(system.equations.begin(), system.equations.end(), [](const auto& equation) {
    // A smoothed step's patches resolve the solution, but its sensitivities only to a few percent.
    return problem::is_opaque(equation.formula) ||
           problem::reads(equation.formula, Argument::Kind::smoothing) ||
           switches_with_state(equation.formula);
  });
}

/// A patch far shorter than the others shows such a jump.
bool has_closed_in(const PatchFields& fields) {
  constexpr double telling_ratio = 1e-4;
  const auto width = [&](Index patch) { return fields.boxes[2 * patch + 1]; };
  double longest_before = 0;
  for (Index patch = 0; patch + 1 < fields.count(); ++patch) {
    if (width(patch) < telling_ratio * longest_before) return true;
    longest_before = std::max(longest_before, width(patch));
  }
  return false;
}

}  // namespace

bool Line::is_smooth_march() const {
  const auto any = [](const std::vector<bool>& flags) {
    return std::find(flags.begin(), flags.end(), true) != flags.end();
  };
  // Differences need solves that are far more exact than the distance between them.
  if (!system.has_just_initial_values() || any(breaks.moves_breaks()) ||
      any(impulses.frozen_unknowns()))
    return false;
  return std::none_of(system.equations.begin(), system.equations.end(), [](const auto& equation) {
    return problem::is_opaque(equation.formula) || switches_with_state(equation.formula);
  });
}

double bytes_per_patch(const analysis::LineSystem& system, std::size_t unknowns) {
  const double columns = static_cast<double>(tangent::first_unknown + unknowns) +
                         (system.starts_from_initial_values() ? 0 : system.states());
  return copies_of_a_mesh * sizeof(double) * columns * points_for(1e-12) * system.variables();
}

Guess guess_from(const analysis::LineSystem& system,
                 const std::shared_ptr<const forward::Approximation>& fields) {
  return [&system, fields](int variable, int order, double place) {
    const int auxiliary = variable - static_cast<int>(system.fields.size());
    if (auxiliary >= 0 && order > 0) return 0.0;
    return fields->values(
        auxiliary < 0 ? Field{variable}.d({0}, order) : system.auxiliaries[auxiliary], {place})[0];
  };
}

struct PatchSolver::Solve : Outcome {
  std::vector<analysis::Cut> cuts{};
  bool has_layers = false;
};

std::string PatchSolver::spend(double work, const Discretization& d, const Mesh& mesh) {
  work_ += work;
  record_.add_work(work);
  if (work_ - work_at_last_report_ > work_between_reports) {
    work_at_last_report_ = work_;
    record_.goes_on(d.unknowns, [&] { return unfinished_fields(d, mesh, start_.unknowns); });
  }
  if (record_.interrupted()) return "The run was interrupted.";
  const bool too_many =
      static_cast<double>(mesh.patches.size()) * bytes_per_patch(d.system, d.unknowns.size()) >
      line_.own_memory_limit();
  if (!too_many && work_ <= start_.budget) return "";
  return fmt::format("After {} patches, the solution is over its budget of {}.",
                     mesh.patches.size(), too_many ? "memory" : "work");
}

Mesh PatchSolver::solve_from(const Discretization& d, const Guess& guess, bool continuing) {
  const analysis::LineSystem& system = d.system;
  const Budget budget = [&](double work, const Mesh& mesh) { return spend(work, d, mesh); };
  if (shoots_ && subdivision_.empty()) subdivision_ = subdivision_at(d, start_.shooting_shares);
  if (system.starts_from_initial_values() && !shoots_) {
    const InitialState start = initial_state(d, guess);
    if (!start.undefined.empty()) return {{}, Extents(d), start.undefined, false, {}, true};
    const bool settles_all =
        start.slots.cols() == d.driven() ||
        std::all_of(system.conditions.begin(), system.conditions.end(),
                    [&](const auto& condition) { return system.is_at_start(condition); });
    if (settles_all) return march(d.with(Nodes::radau), start.slots, budget);
  }
  return solve_boundary_values(d.with(Nodes::gauss), guess, subdivision_, continuing, budget);
}

PatchSolver::Solve PatchSolver::solve_at(const problem::Unknowns& unknowns, double goal) {
  constexpr double functor_scan_goal = 1e-11;
  const analysis::LineSystem& system = line_.system;
  const auto cuts = line_.breaks.find(unknowns.values());
  const bool rough = goal >= least_rough_goal && !shoots_ && line_.may_be_rough;
  const int points = rough ? rough_points(cuts ? cuts->size() : 0) : points_for(goal);
  const bool marches = system.starts_from_initial_values();
  Discretization d{system,
                   &Scheme::of(marches && !shoots_ ? Nodes::radau : Nodes::gauss, points),
                   {},
                   unknowns.values(),
                   unknowns.slopes(),
                   rough ? rough_allowance * goal : goal,
                   expected_,
                   goal < functor_scan_goal,
                   rough};
  if (!cuts) {
    const std::string cause = fmt::format("the equations switch at more than {} places",
                                          analysis::BreakFinder::most_switches);
    if (unknowns.size() == 0) throw InputError(cause);
    return {
        outcome_of(d, {{}, Extents(d), fmt::format("At these unknowns, {}.", cause)}, unknowns)};
  }
  d.segments = partition(system, *cuts, line_.impulses, d.unknowns, 8.0 / points);

  std::vector<std::pair<Guess, bool>> attempts;
  if (start_.guess) attempts.emplace_back(start_.guess, false);
  for (const bool continuing : {false, true}) {
    for (const double level : {0, 1}) {
      if (start_.only_this_guess || (continuing && (marches || system.is_linear))) continue;
      attempts.emplace_back(
          [&, level, known = Guess()](int v, int k, double x) mutable {
            if (!known)
              known = marches ? level_guess(line_, level)
                              : through_conditions(d, level_guess(line_, level));
            return known(v, k, x);
          },
          continuing);
    }
  }
  std::optional<Outcome> best;
  std::string undefined;
  for (const auto& [guess, continuing] : attempts) {
    const Mesh mesh = solve_from(d, guess, continuing);
    if (mesh.is_undefined) undefined = mesh.failure;
    Outcome outcome = outcome_of(d, mesh, unknowns);
    const bool failed = outcome.result.stop == forward::Stop::failed;
    const bool better =
        !best || (!failed && (best->result.stop == forward::Stop::failed ||
                              outcome.result.violation < best->result.violation / 2));
    if (better) best = std::move(outcome);
    const bool could_differ = !system.is_linear && (!marches || mesh.patches.empty() || !failed);
    if (!could_differ || !spend(0, d, mesh).empty() ||
        (!failed && best->result.violation < suspicious_violation))
      break;
  }
  if (best->result.failure == undefined && !undefined.empty()) {
    if (unknowns.size() == 0) throw InputError(undefined + ", with the starting values");
    best->result.failure = fmt::format("At these unknowns, {}.", undefined);
  }
  const auto is_layer = [](const Segment& segment) { return segment.equations != nullptr; };
  return {std::move(*best), *cuts, std::any_of(d.segments.begin(), d.segments.end(), is_layer)};
}

/// The linearised equations miss what a jump does as it moves, so such unknowns get differences.
void PatchSolver::add_differences(double goal, Solve& centre) {
  // The solves' true errors are far below their goal.
  const double usual_distance = 0.01 * std::cbrt(goal);
  const problem::Unknowns unknowns = start_.unknowns;
  const bool hidden =
      unknowns.size() > 0 && has_closed_in(*centre.fields) && has_hidden_switches(line_.system);
  for (int k = 0; k < unknowns.size(); ++k) {
    const bool frozen = centre.has_layers && line_.impulses.frozen_unknowns()[k];
    if (!hidden && !frozen && !line_.breaks.moves_breaks()[k]) continue;
    const auto moved = [&](double distance) {
      problem::Unknowns other = unknowns;
      other.parameters[k] += distance;
      return other;
    };
    // A place far from zero, such as a date, moves too far for a small change of its parameter.
    double farthest = usual_distance;
    const auto cuts = line_.breaks.find(moved(usual_distance).values());
    for (std::size_t i = 0; cuts && cuts->size() == centre.cuts.size() && i < cuts->size(); ++i) {
      farthest = std::max(
          farthest, std::abs((*cuts)[i].at - centre.cuts[i].at) / line_.system.range.length());
    }
    const double distance = usual_distance * usual_distance / farthest;
    const auto neighbour = [&](double signed_distance) {
      follow(*centre.fields, signed_distance * Vector::Unit(centre.fields->directions(), k));
      return solve_at(moved(signed_distance), goal);
    };
    const Solve below = neighbour(-distance);
    const Solve above = neighbour(distance);
    centre.fields->neighbours[k] = {below.fields, above.fields, distance};
    if (below.misses.rows() != centre.misses.rows() || above.misses.rows() != centre.misses.rows())
      continue;
    const auto own_scale = [&](const Solve& other) -> Vector {
      return other.misses.col(forward::column::value)
          .cwiseProduct(other.miss_sizes)
          .cwiseQuotient(centre.miss_sizes);
    };
    centre.misses.col(forward::column::first_sensitivity + k) =
        forward::central_slopes(own_scale(below), own_scale(centre), own_scale(above), distance);
  }
}

forward::Result PatchSolver::solve(double goal) {
  record_.set_budget(usual_budget);
  work_ = work_at_last_report_ = 0;
  Solve solved = solve_at(start_.unknowns, goal);
  record_.set_error(solved.result.error);
  if (solved.result.stop == forward::Stop::failed) return solved.result;
  add_differences(goal, solved);
  solved.fields->restart.work = work_;
  solved.fields->restart.shoots = shoots_;
  solved.result.constraints = constraints_among(solved.misses);
  return solved.result;
}

/// Starts the next solve from these fields. Only free modes need more than that.
void PatchSolver::follow(const PatchFields& fields, const Vector& step) {
  Vector combination = Vector::Unit(1 + step.size(), 0);
  if (fields.free_modes() > 0) combination.tail(step.size()) = step;
  const auto moved = std::make_shared<PatchFields>();
  moved->boxes = fields.boxes;
  moved->variables = fields.variables;
  moved->units = fields.units;
  moved->weights = fields.weights * combination;
  const Vector start = fields.restart.start * combination;
  const analysis::LineSystem& system = line_.system;
  start_.guess = [&system, moved, start](int variable, int order, double place) {
    if (place <= system.range.lower) return start[system.first_state[variable] + variable + order];
    const FlatPatches patches = moved->flat();
    return patches.value(patches.owner(place), place, pick_of(variable, {Partial{{order}}}));
  };
  start_.only_this_guess = true;
  subdivision_ = fields.restart.subdivision;
  expected_ = fields.restart.magnitudes;
  shoots_ = fields.restart.shoots;
}

void PatchSolver::move(const forward::Result& from, const Vector& step) {
  const auto& fields = dynamic_cast<const PatchFields&>(*from.fields);
  start_.unknowns = fields.own_unknowns;
  for (int k = 0; k < start_.unknowns.size(); ++k) start_.unknowns.parameters[k] += step[k];
  follow(fields, step);
  start_.budget = step.isZero(0)
                      ? usual_budget
                      : std::clamp(budget_growth * fields.restart.work, least_budget, usual_budget);
}

}  // namespace jetpinn::patches

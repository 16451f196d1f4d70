#include "patches/boundary_values.hpp"

#include <algorithm>
#include <cmath>

#include "patches/whole_line.hpp"

namespace jetpinn::patches {
namespace {

constexpr int most_rounds = 200;
/// An unresolved layer spoils every patch a little. So only those within this share of the worst
/// error are cut in one round.
constexpr double marking_share = 1e-3;
/// A patch at a segment's end with this relative error may hide a boundary layer, and is cut this
/// often towards that end, by this ratio.
constexpr double grading_error = 1e-4;
constexpr int grading_cuts = 4;
constexpr double grading_ratio = 0.25;
/// How often Newton's method is tried again on a finer mesh.
constexpr int most_retries = 3;

namespace continuation {
constexpr double first_stretch = 1e4;
constexpr double first_ratio = 4;
constexpr double least_ratio = 1.02;
constexpr double goal = 1e-5;
}  // namespace continuation

/// `derivative(variable, order, x)` gives the solution.
template <class Derivative>
Patch make_patch(const Discretization& d, int segment, double lower, double upper,
                 Derivative derivative) {
  const analysis::LineSystem& system = d.system;
  Patch patch{segment, lower, upper, Matrix(system.states(), 1),
              Matrix(system.variables() * d.points(), 1)};
  for (int v = 0; v < system.variables(); ++v) {
    for (int k = 0; k < system.orders[v]; ++k)
      patch.state(system.first_state[v] + k) = derivative(v, k, lower);
    for (int i = 0; i < d.points(); ++i)
      patch.weights(v * d.points() + i) =
          derivative(v, system.orders[v], patch.place(d.scheme->nodes[i]));
  }
  return patch;
}

Mesh guessed_mesh(const Discretization& d, const Guess& guess, const Subdivision& subdivision) {
  Mesh mesh{{}, Extents(d)};
  for (int i = 0; i < static_cast<int>(d.segments.size()); ++i) {
    const Segment& segment = d.segments[i];
    std::vector<double> ends{segment.lower};
    for (const double share :
         subdivision.size() == d.segments.size() ? subdivision[i] : std::vector<double>()) {
      const double end = segment.lower + share * (segment.upper - segment.lower);
      const double shortest = segment.shortest_patch(end) / 2;
      if (end - ends.back() > shortest && segment.upper - end > shortest) ends.push_back(end);
    }
    ends.push_back(segment.upper);
    for (std::size_t e = 0; e + 1 < ends.size(); ++e) {
      mesh.patches.push_back(make_patch(d, i, ends[e], ends[e + 1], [&](int v, int k, double x) {
        return guess(v, k, segment.place.value_or(x));
      }));
    }
  }
  return mesh;
}

/// Cuts the worst patches. False if none that misses the goal can be cut.
bool refine(const Discretization& d, const std::vector<double>& errors, Mesh& mesh) {
  const auto can_cut = [&](const Patch& patch) {
    return patch.half_width() > d.segments[patch.segment].shortest_patch(patch.place(0));
  };
  double worst = 0;
  bool flagged = false;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    Patch& patch = mesh.patches[i];
    if (can_cut(patch)) worst = std::max(worst, errors[i]);
    if (!can_cut(patch) && errors[i] > 1) flagged |= !std::exchange(patch.unresolved, true);
  }
  if (worst <= 1) return flagged;
  std::vector<Patch> finer;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const Patch& patch = mesh.patches[i];
    const Segment& segment = d.segments[patch.segment];
    if (errors[i] <= 1 || errors[i] < marking_share * std::min(worst, 1 / d.goal) ||
        !can_cut(patch)) {
      finer.push_back(patch);
      continue;
    }
    std::vector<double> ends{patch.lower, patch.place(0), patch.upper};
    double distance = patch.half_width();
    for (int cut = 0; cut < grading_cuts && errors[i] * d.goal > grading_error; ++cut) {
      distance *= grading_ratio;
      if (patch.lower == segment.lower && distance > segment.shortest_patch(patch.lower))
        ends.push_back(patch.lower + distance);
      if (patch.upper == segment.upper && distance > segment.shortest_patch(patch.upper))
        ends.push_back(patch.upper - distance);
    }
    std::sort(ends.begin(), ends.end());
    for (std::size_t e = 0; e + 1 < ends.size(); ++e) {
      finer.push_back(
          make_patch(d, patch.segment, ends[e], ends[e + 1], [&](int v, int k, double x) {
            return d.derivative(patch, v, k, (x - patch.lower) / patch.half_width() - 1, 1)[0];
          }));
    }
  }
  mesh.patches = std::move(finer);
  return true;
}

Mesh adapt(const Discretization& d, Mesh mesh, double stretch, const Budget& budget) {
  WholeLine newton(d, budget);
  newton.stretch(stretch);
  int retries = 0;
  for (int round = 0; round < most_rounds; ++round) {
    const Mesh before = mesh;
    newton.solve(mesh);
    if (mesh.failure.empty()) {
      if (!refine(d, newton.errors(mesh), mesh)) return mesh;
      continue;
    }
    if (++retries > most_retries || !budget(0, mesh).empty()) return mesh;
    mesh = before;
    refine(d, std::vector(mesh.patches.size(), HUGE_VAL), mesh);
  }
  mesh.failure = "No refinement of the patches resolves the solution.";
  return mesh;
}

}  // namespace

Subdivision subdivision_of(const Discretization& d, const Mesh& mesh) {
  Subdivision shares(d.segments.size());
  for (const Patch& patch : mesh.patches) {
    const Segment& segment = d.segments[patch.segment];
    shares[patch.segment].push_back((patch.lower - segment.lower) /
                                    (segment.upper - segment.lower));
  }
  return shares;
}

Mesh solve_boundary_values(const Discretization& d, const Guess& guess, const Subdivision& start,
                           bool continuing, const Budget& budget) {
  Mesh mesh = guessed_mesh(d, guess, start);
  Discretization rough = d;
  rough.goal = std::max(d.goal, continuation::goal);
  double ratio = continuation::first_ratio;
  for (double reached = continuing ? continuation::first_stretch * ratio : 1; reached > 1;) {
    const double stretch = std::max(reached / ratio, 1.0);
    Mesh next = adapt(rough, mesh, stretch, budget);
    if (next.failure.empty()) {
      mesh = std::move(next);
      reached = stretch;
      ratio = std::min(std::pow(ratio, 1.5), continuation::first_ratio);
    } else {
      ratio = std::sqrt(ratio);
      if (ratio < continuation::least_ratio || !budget(0, next).empty()) return next;
    }
  }
  return adapt(d, std::move(mesh), 1, budget);
}

Guess through_conditions(const Discretization& d, const Guess& guess) {
  const Range& range = d.system.range;
  analysis::LineSystem simple = d.system;
  simple.equations.clear();
  for (int v = 0; v < simple.variables(); ++v) {
    const Formula highest = Field{v}.d({0}, simple.orders[v]);
    const double target = simple.orders[v] == 0 ? guess(v, 0, range.lower) : 0;
    simple.equations.push_back(
        {"a guess",
         Formula(highest, 1, [=](int count, const double* in, double* out, double* partials) {
           std::transform(in, in + count, out, [=](double value) { return value - target; });
           std::fill_n(partials, count, 1.0);
         })});
  }
  const Discretization whole{
      simple,     d.scheme, {{range.lower, range.upper, range.lower, range.upper}},
      d.unknowns, d.slopes, continuation::goal};
  Mesh mesh = guessed_mesh(whole, guess, {});
  const Budget unlimited = [](double, const Mesh&) { return ""; };
  WholeLine(whole, unlimited).solve(mesh);
  if (!mesh.failure.empty()) return guess;
  return [&d, patch = mesh.patches.front()](int variable, int order, double place) {
    return d.derivative(patch, variable, order, (place - patch.lower) / patch.half_width() - 1,
                        1)[0];
  };
}

}  // namespace jetpinn::patches

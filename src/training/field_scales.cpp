#include "training/field_scales.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "loss/loss.hpp"
#include "problem/terms.hpp"
#include "training/discretize.hpp"
#include "training/inspection.hpp"

namespace jetpinn::training {
namespace {

constexpr Sampling sparse{64, Layout::graded, 0, 4096};

/// What is known about the values of a field, or of its logarithm.
struct Extent {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  /// A change that a derivative implies.
  double change = 0;
  bool observed = false;

  void include(double value, bool logarithmic) {
    if (logarithmic) value = std::log(value);
    if (!std::isfinite(value)) return;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  [[nodiscard]] bool empty() const { return lowest > highest; }
  [[nodiscard]] double middle() const { return empty() ? 0 : (lowest + highest) / 2; }
  [[nodiscard]] double radius() const { return empty() ? 0 : (highest - lowest) / 2; }
};

/// The model with every field constant at its offset.
loss::Model flattened(loss::Model model) {
  std::fill_n(model.parameters.begin(), model.weight_count(), 0.0);
  return model;
}

std::vector<Inspection> inspect(const Problem& problem, const loss::Model& model) {
  std::vector<Inspection> inspections;
  inspections.reserve(problem.terms.size());
  for (const Term& term : problem.terms) {
    inspections.emplace_back(model, problem.domain, place(problem.domain, term, sparse));
  }
  return inspections;
}

bool is_adjustable(const loss::Model& model, int field) {
  return model.map(field).activation != Activation::sigmoid;
}

/// Where an output reads one field's value and no other, a Newton step says what that value is.
void include_implied_values(const Inspection& term, bool observed, const loss::Model& model,
                            std::vector<Extent>& extents) {
  for (int k = 0; k < term.outputs(); ++k) {
    const int i = term.leading(k);
    int read = 0;
    for (int j = 0; j < term.inputs(); ++j) read += term.is_field(j) && term.reads(k, j) ? 1 : 0;
    if (read != 1 || term.order(i) > 0) continue;
    const int field = term.argument(i).index;
    for (int p = 0; p < term.points(); ++p) {
      extents[field].include(term.implied_value(p, k, i), model.is_logarithmic(field));
    }
    extents[field].observed |= observed && extents[field].radius() > 0;
  }
}

std::vector<Extent> implied_extents(const Problem& problem, const loss::Model& model,
                                    std::initializer_list<Term::Role> roles) {
  std::vector<Extent> extents(model.fields.size());
  const loss::Model flat = flattened(model);
  for (const Term& term : problem.terms) {
    if (std::find(roles.begin(), roles.end(), term.role) == roles.end()) continue;
    include_implied_values({flat, problem.domain, place(problem.domain, term, sparse)},
                           term.role == Term::Role::observation, model, extents);
  }
  return extents;
}

/// A field that the readings show to grow a hundredfold from a positive start is a population.
void choose_logarithms(const Problem& problem, loss::Model& model) {
  const std::vector<Extent> first = implied_extents(problem, model, {Term::Role::condition});
  const std::vector<Extent> seen = implied_extents(problem, model, {Term::Role::observation});
  for (int f = 0; f < static_cast<int>(first.size()); ++f) {
    const bool grows = first[f].middle() > 0 && seen[f].highest > 100 * first[f].middle() &&
                       seen[f].lowest > -0.1 * seen[f].highest;
    if (grows && model.map(f).activation == Activation::identity)
      model.map(f).activation = Activation::exp;
  }
}

/// How far `field` must move, in units of its scale, to cancel output k's residual or, with
/// `balance`, to weigh as much in it as the other fields.
double implied_change(const Inspection& term, int k, int field, bool balance) {
  std::vector<double> changes;
  for (int p = 0; p < term.points(); ++p) {
    double own = 0;
    double others = 0;
    for (int i = 0; i < term.inputs(); ++i) {
      if (!term.is_field(i)) continue;
      double& sum = term.argument(i).index == field ? own : others;
      sum = std::hypot(sum, term.partial(p, k, i) * term.size(p, i));
    }
    changes.push_back((balance ? others : std::abs(term.residual(p, k))) / own);
  }
  return typical(changes);
}

/// Sets scales for the fields that have none, from their weight beside those that have.
void balance_hidden_fields(const Problem& problem, std::vector<bool> scaled, loss::Model& model) {
  const loss::Model flat = flattened(model);
  const std::vector<Inspection> terms = inspect(problem, flat);
  for (int field = 0; field < static_cast<int>(scaled.size()); ++field) {
    if (scaled[field]) continue;
    std::vector<double> changes;
    for (const Inspection& term : terms) {
      for (int k = 0; k < term.outputs(); ++k) {
        changes.push_back(implied_change(term, k, field, true));
      }
    }
    const double offset = std::abs(model.map(field).offset);
    const double change = typical(changes);
    model.map(field).scale = change > 0 ? change : offset > 0 ? offset : 1;
  }
}

double size_of(const network::OutputMap& map) {
  return map.activation == Activation::exp ? std::exp(map.offset + map.scale) : map.scale;
}

}  // namespace

void guess_field_scales(const Problem& problem, loss::Model& model) {
  const int count = static_cast<int>(model.fields.size());
  if (problem::has_only_initial_conditions(problem)) choose_logarithms(problem, model);
  std::vector<Extent> extents = implied_extents(
      problem, model, {Term::Role::condition, Term::Role::observation, Term::Role::mean});
  for (int f = 0; f < count; ++f) {
    if (is_adjustable(model, f)) model.map(f).offset = extents[f].middle();
  }

  const loss::Model flat = flattened(model);
  for (const Inspection& term : inspect(problem, flat)) {
    for (int k = 0; k < term.outputs(); ++k) {
      if (term.leading(k) < 0) continue;
      const int field = term.argument(term.leading(k)).index;
      extents[field].change =
          std::max(extents[field].change, implied_change(term, k, field, false));
    }
  }
  std::vector<bool> scaled(count, true);
  for (int f = 0; f < count; ++f) {
    if (!is_adjustable(model, f)) continue;
    const Extent& extent = extents[f];
    double scale = extent.observed ? extent.radius() : std::max(extent.radius(), extent.change);
    if (model.is_logarithmic(f)) scale = std::clamp(scale, 1.0, 10.0);
    scaled[f] = scale > 0;
    if (scaled[f]) model.map(f).scale = scale;
  }
  if (std::count(scaled.begin(), scaled.end(), false) > 0) {
    balance_hidden_fields(problem, scaled, model);
  }
  for (int f = 0; f < count; ++f) model.fields[f].size = size_of(model.map(f));
}

void rescale_fields(const Domain& domain, loss::Model& model) {
  const int count = static_cast<int>(model.fields.size());
  const Points points = sample(domain, {}, domain.is_line() ? 32 : 512, Layout::low_discrepancy);
  const std::vector<double> values =
      loss::evaluate(model, domain, problem::all_fields(count), points);
  for (int f = 0; f < count; ++f) {
    const bool logarithmic = model.is_logarithmic(f);
    Extent extent;
    for (std::size_t i = f; i < values.size(); i += count) extent.include(values[i], logarithmic);
    if (extent.empty() || !is_adjustable(model, f)) continue;
    // A field that is truly zero or constant must not have its rounding errors magnified for ever.
    const double least = logarithmic ? 0.1 : 1e-6 * std::abs(extent.middle());
    const double scale = std::max({extent.radius(), least, 1e-2 * model.map(f).scale});
    model.networks[model.fields[f].network].rescale(model.fields[f].output, extent.middle(), scale,
                                                    model.parameters.data());
    model.fields[f].size = size_of(model.map(f));
  }
}

std::vector<double> balanced_unknowns(const Problem& problem, const loss::Model& model) {
  // In space a small term, such as a viscosity, is usual, and there is only one start.
  const double far = problem.domain.is_line() ? 30 : 1000;
  // A term that weighs less than this has been sampled only in its tails.
  constexpr double least_share = 1e-20;
  loss::Model flat = flattened(model);
  std::vector<double> values = model.unknown_values();
  std::vector<std::vector<double>> shares(values.size());
  for (const Term& equation : problem.terms) {
    if (equation.role != Term::Role::equation) continue;
    Inspection term(flat, problem.domain, place(problem.domain, equation, sparse));
    // Derivatives of a typical size, of either sign.
    std::mt19937_64 random(0);
    for (int p = 0; p < term.points(); ++p) {
      for (int i = 0; i < term.inputs(); ++i) {
        if (!term.is_field(i)) continue;
        const double spread = term.order(i) > 0 ? 2 : 0.1;
        term.value(p, i) += std::normal_distribution<double>(0, spread)(random) * term.size(p, i);
      }
    }
    term.update();
    for (int row = 0; row < term.points() * term.outputs(); ++row) {
      const int p = row / term.outputs();
      const int k = row % term.outputs();
      std::vector<double> parts(values.size());
      double rest = term.residual(p, k);
      for (int i = 0; i < term.inputs(); ++i) {
        if (term.argument(i).kind != Argument::Kind::unknown) continue;
        const double part = term.partial(p, k, i) * term.value(p, i);
        parts[term.argument(i).index] += part;
        rest -= part;
      }
      for (std::size_t u = 0; u < parts.size(); ++u) shares[u].push_back(std::abs(parts[u] / rest));
    }
  }
  for (std::size_t u = 0; u < values.size(); ++u) {
    const double share = typical(shares[u]);
    const double factor = share > least_share ? 1 / share : 0;
    const Bounds& bounds = problem.unknowns[u].bounds;
    const double moved = values[u] * factor;
    const bool is_far = factor > far || (factor > 0 && factor < 1 / far);
    if (is_far && moved > bounds.lower && moved < bounds.upper) values[u] = moved;
  }
  return values;
}

}  // namespace jetpinn::training

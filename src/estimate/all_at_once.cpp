#include "estimate/all_at_once.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <Eigen/SparseCholesky>

#include "estimate/spline_basis.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::estimate {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

/// The weights λ of an equation's defect over one span, against a reading's miss.
constexpr std::array ladder{0.3, 3.0, 30.0};
constexpr int most_iterations = 30;
constexpr double settled_fall = 1e-2;
constexpr std::size_t fewest_spans = 12;
constexpr std::size_t most_spans = 1000;
constexpr Index most_coefficients = 20'000;
/// Splines too coarse for the equations leave the readings as λ rises, by this factor in their
/// squares. Finer ones are kept if they bring those down to the second.
constexpr double locking = 4;
constexpr double worthwhile_share = 0.7;
constexpr int most_halvings = 2;

bool is_reading(const Term& term) {
  return term.role == Term::Role::observation && term.region.cloud;
}

/// A span for each two places with readings, and none far longer than the usual.
std::vector<double> span_ends(const Problem& problem) {
  const Range& range = problem.domain.ranges[0];
  std::set<double> places;
  for (const Term& term : problem.terms) {
    if (is_reading(term))
      places.insert(term.region.cloud->coordinates.begin(), term.region.cloud->coordinates.end());
  }
  const std::size_t stride = std::max<std::size_t>(places.size() < 2 * fewest_spans ? 1 : 2,
                                                   (places.size() + most_spans - 1) / most_spans);
  const double longest = range.length() / fewest_spans;
  const double shortest = Domain::rounding * range.length();
  std::vector<double> ends{range.lower};
  const auto reach = [&](double end) {
    const double from = ends.back();
    const int parts = static_cast<int>(std::ceil((end - from) / longest));
    for (int part = 1; part <= parts; ++part) ends.push_back(from + (end - from) * part / parts);
  };
  std::size_t seen = 0;
  for (const double place : places) {
    if (seen++ % stride == 0 && place - ends.back() > shortest && range.upper - place > shortest)
      reach(place);
  }
  reach(range.upper);
  return ends;
}

std::vector<double> halved(const std::vector<double>& ends) {
  std::vector<double> finer{ends.front()};
  for (std::size_t e = 1; e < ends.size(); ++e)
    finer.insert(finer.end(), {(ends[e - 1] + ends[e]) / 2, ends[e]});
  return finer;
}

/// One formula at some places.
struct PlacedFormula {
  const Formula* formula;
  std::vector<double> places;
  /// Empty for an equation.
  std::vector<double> targets{};
  std::vector<double> normals{};
  std::vector<SplineBasis::Values> basis{};
  /// For each output at each place.
  std::vector<double> weights{};
};

class Ladder {
 public:
  Ladder(const patches::Line& line, const std::vector<double>& ends,
         const std::vector<double>& start, std::vector<double> sizes)
      : system_(line.system),
        basis_(ends),
        sizes_(std::move(sizes)),
        unknowns_(problem::Unknowns::at(line.problem, start)),
        first_unknown_(basis_.size() * system_.variables()) {
    if (first_unknown_ > most_coefficients) return;
    std::vector<double> nodes;
    for (std::size_t e = 0; e + 1 < basis_.ends().size(); ++e) {
      for (const double share : {0.2, 0.8})
        nodes.push_back(basis_.ends()[e] + share * (basis_.ends()[e + 1] - basis_.ends()[e]));
    }
    for (const auto& equation : system_.equations) blocks_.push_back({&equation.formula, nodes});
    for (const analysis::Condition& condition : system_.conditions) {
      if (condition.kind != analysis::Condition::Kind::at_points) continue;
      std::vector<double> targets;
      targets.reserve(condition.points.size() * condition.formula.outputs());
      for (Index row = 0; row < condition.points.size() * condition.formula.outputs(); ++row)
        targets.push_back(
            condition.targets.empty() ? 0 : condition.targets[row % condition.targets.size()]);
      blocks_.push_back(
          {&condition.formula, condition.points.coordinates, targets, condition.points.normals});
    }
    for (const Term& term : line.problem.terms) {
      if (is_reading(term))
        blocks_.push_back({&term.formula, term.region.cloud->coordinates, term.values});
    }
    for (PlacedFormula& block : blocks_) {
      for (const double place : block.places) block.basis.push_back(basis_.at(place));
    }
    pass_through_readings();
  }

  std::optional<Lead> climb(forward::Record& record) {
    if (blocks_.empty()) return std::nullopt;
    for (const double weight : ladder) {
      for (PlacedFormula& block : blocks_) weigh(block, weight);
      if (!descend(record)) return std::nullopt;
      misses_.push_back(squared_misses());
    }
    Lead lead{unknowns_at(state_), {}, {}};
    for (const double end : basis_.ends())
      lead.shares.push_back((end - system_.range.lower) / system_.range.length());
    lead.guess = [basis = basis_, state = state_, count = system_.variables()](
                     int variable, int order, double place) {
      const SplineBasis::Values values = basis.at(place);
      return values.derivatives.row(order).dot(
          state(Eigen::seqN(values.first * count + variable, SplineBasis::degree + 1, count)));
    };
    return lead;
  }

  /// Of the readings and conditions, on each rung that has been climbed.
  [[nodiscard]] const std::vector<double>& misses() const { return misses_; }

 private:
  double squared_misses() {
    double sum = 0;
    for (const PlacedFormula& block : blocks_) {
      if (!block.targets.empty()) evaluate(block, state_);
      for (std::size_t row = 0; row < block.targets.size(); ++row) {
        if (!std::isnan(block.targets[row]))
          sum += std::pow(block.weights[row] * (outputs_[row] - block.targets[row]), 2);
      }
    }
    return sum;
  }

  [[nodiscard]] Index coefficient(Index function, int variable) const {
    return function * system_.variables() + variable;
  }

  /// A field that is read directly starts on its readings, and any other at half its size.
  void pass_through_readings() {
    std::vector<std::map<double, double>> read(system_.variables());
    for (const PlacedFormula& block : blocks_) {
      for (std::size_t row = 0; row < block.targets.size() && block.formula->is_plain(); ++row) {
        const Argument& field = block.formula->arguments()[row % block.formula->outputs()];
        if (problem::is_field_value(field) && !std::isnan(block.targets[row]))
          read[field.index][block.places[row / block.formula->outputs()]] = block.targets[row];
      }
    }
    state_.resize(first_unknown_ + unknowns_.size());
    std::copy(unknowns_.parameters.begin(), unknowns_.parameters.end(),
              state_.begin() + first_unknown_);
    for (int v = 0; v < system_.variables(); ++v) {
      double largest = 0;
      for (const auto& [place, value] : read[v]) largest = std::max(largest, std::abs(value));
      if (largest > 0) sizes_[v] = largest;
      if (!(sizes_[v] > 0 && std::isfinite(sizes_[v]))) sizes_[v] = 1;
      for (Index i = 0; i < basis_.size(); ++i) {
        const auto next = read[v].lower_bound(basis_.centre(i));
        state_[coefficient(i, v)] = read[v].size() < 2      ? sizes_[v] / 2
                                    : next == read[v].end() ? read[v].rbegin()->second
                                                            : next->second;
      }
    }
  }

  [[nodiscard]] problem::Unknowns unknowns_at(const Vector& state) const {
    return {unknowns_.maps, {state.begin() + first_unknown_, state.end()}};
  }

  static Eigen::Matrix<double, 1, SplineBasis::degree + 1> shapes(
      const Argument& field, const SplineBasis::Values& values) {
    Eigen::Matrix<double, 1, SplineBasis::degree + 1> sum = 0 * values.derivatives.row(0);
    for (const Partial& part : field.derivative)
      sum += part.weight * values.derivatives.row(part.orders[0]);
    return sum;
  }

  /// Leaves the results in `outputs_` and `partials_`.
  void evaluate(const PlacedFormula& block, const Vector& state) {
    constexpr double smoothing = 1e-2;
    const std::vector<double> values = unknowns_at(state).values();
    std::vector<double> arguments;
    for (std::size_t i = 0; i < block.places.size(); ++i) {
      for (const Argument& read : block.formula->arguments()) {
        using Kind = Argument::Kind;
        double value = block.places[i];
        if (read.kind == Kind::unknown) value = values[read.index];
        if (read.kind == Kind::normal) value = block.normals.empty() ? 0 : block.normals[i];
        if (read.kind == Kind::smoothing) value = smoothing * sizes_[read.index];
        if (read.kind == Kind::field) {
          value = shapes(read, block.basis[i])
                      .dot(state(Eigen::seqN(coefficient(block.basis[i].first, read.index),
                                             SplineBasis::degree + 1, system_.variables())));
        }
        arguments.push_back(value);
      }
    }
    outputs_.resize(block.places.size() * block.formula->outputs());
    partials_.resize(outputs_.size() * block.formula->inputs());
    block.formula->evaluate(static_cast<int>(block.places.size()), arguments.data(),
                            outputs_.data(), partials_.data());
  }

  /// Each row is measured against what it would be if the fields changed by their sizes over a
  /// span. Of an equation only the highest derivatives count, which seldom depend on the unknowns.
  void weigh(PlacedFormula& block, double weight) {
    evaluate(block, state_);
    const Index inputs = block.formula->inputs();
    const Index outputs = block.formula->outputs();
    const Matrix partials = Eigen::Map<const Matrix>(partials_.data(), inputs * outputs,
                                                     static_cast<Index>(block.places.size()))
                                .cwiseAbs()
                                .rowwise()
                                .mean()
                                .reshaped(inputs, outputs);
    block.weights.clear();
    for (const SplineBasis::Values& values : block.basis) {
      for (Index k = 0; k < outputs; ++k) {
        double all = 0;
        double highest = 0;
        for (Index a = 0; a < inputs; ++a) {
          const Argument& read = block.formula->arguments()[a];
          if (read.kind != Argument::Kind::field) continue;
          for (const Partial& part : read.derivative) {
            const double term = std::abs(part.weight) * partials(a, k) * sizes_[read.index] /
                                std::pow(values.span, part.orders[0]);
            all += term;
            highest += part.orders[0] == system_.orders[read.index] ? term : 0;
          }
        }
        const double scale = block.targets.empty() && highest > 0 ? highest / weight : all;
        block.weights.push_back(scale > 0 ? 1 / scale : 0);
      }
    }
  }

  Vector residuals(const Vector& state, Sparse* jacobian) {
    std::vector<double> rows;
    std::vector<Eigen::Triplet<double>> entries;
    const std::vector<double> slopes = unknowns_at(state).slopes();
    for (const PlacedFormula& block : blocks_) {
      evaluate(block, state);
      for (std::size_t row = 0; row < outputs_.size(); ++row) {
        const double target = block.targets.empty() ? 0 : block.targets[row];
        if (std::isnan(target)) continue;
        const SplineBasis::Values& values = block.basis[row / block.formula->outputs()];
        const auto own = static_cast<Index>(rows.size());
        rows.push_back(block.weights[row] * (outputs_[row] - target));
        for (int a = 0; jacobian != nullptr && a < block.formula->inputs(); ++a) {
          const Argument& read = block.formula->arguments()[a];
          const double partial = block.weights[row] * partials_[row * block.formula->inputs() + a];
          if (partial == 0) continue;
          if (read.kind == Argument::Kind::unknown)
            entries.emplace_back(own, first_unknown_ + read.index, partial * slopes[read.index]);
          if (read.kind != Argument::Kind::field) continue;
          const auto along = shapes(read, values);
          for (Index j = 0; j < along.size(); ++j)
            entries.emplace_back(own, coefficient(values.first + j, read.index),
                                 partial * along[j]);
        }
      }
    }
    if (jacobian != nullptr) {
      jacobian->resize(static_cast<Index>(rows.size()), state.size());
      jacobian->setFromTriplets(entries.begin(), entries.end());
    }
    return Eigen::Map<const Vector>(rows.data(), static_cast<Index>(rows.size()));
  }

  /// Levenberg-Marquardt, damped in units of the fields' sizes and of the parameters.
  bool descend(forward::Record& record) {
    constexpr double most_damping = 1e6;
    constexpr double work_per_entry = 300;
    Vector units = Vector::Ones(state_.size());
    for (Index i = 0; i < first_unknown_; ++i) units[i] = sizes_[i % system_.variables()];
    double damping = 1e-6;
    for (int iteration = 0; iteration < most_iterations && !record.interrupted(); ++iteration) {
      Sparse jacobian;
      const Vector misses = residuals(state_, &jacobian);
      if (!std::isfinite(misses.squaredNorm())) return false;
      jacobian = jacobian * units.asDiagonal();
      record.add_work(work_per_entry * static_cast<double>(jacobian.nonZeros()));
      Sparse identity(state_.size(), state_.size());
      identity.setIdentity();
      const Sparse normal = jacobian.transpose() * jacobian;
      const Vector gradient = jacobian.transpose() * misses;
      for (;; damping *= 10) {
        if (damping > most_damping) return true;
        // The coefficients lie in a band, and the unknowns in its border.
        const Eigen::SimplicialLDLT<Sparse, Eigen::Lower, Eigen::NaturalOrdering<int>> factor(
            normal + damping * identity);
        Vector step = -factor.solve(gradient);
        const double farthest = step.tail(unknowns_.size()).lpNorm<Eigen::Infinity>();
        step /= std::max(farthest / 2, 1.0);
        const Vector next = state_ + step.cwiseProduct(units);
        const double ratio = residuals(next, nullptr).squaredNorm() / misses.squaredNorm();
        if (!(ratio < 1)) continue;
        state_ = next;
        damping /= 10;
        if (ratio > 1 - settled_fall && farthest < 0.1) return true;
        break;
      }
    }
    return true;
  }

  const analysis::LineSystem& system_;
  SplineBasis basis_;
  std::vector<double> sizes_;
  problem::Unknowns unknowns_;
  Index first_unknown_;
  std::vector<PlacedFormula> blocks_;
  /// The coefficients, function by function, and then the unknowns' parameters.
  Vector state_;
  std::vector<double> outputs_, partials_, misses_;
};

}  // namespace

std::optional<Lead> fit_all_at_once(const patches::Line& line, const std::vector<double>& start,
                                    const std::vector<double>& sizes, forward::Record& record) {
  // Splines do not jump.
  if (!line.system.events.empty()) return std::nullopt;
  std::optional<Lead> best;
  double least = HUGE_VAL;
  std::vector<double> ends = span_ends(line.problem);
  for (int halvings = 0; halvings <= most_halvings; ++halvings, ends = halved(ends)) {
    Ladder splines(line, ends, start, sizes);
    std::optional<Lead> lead = splines.climb(record);
    if (!lead || !(splines.misses().back() < worthwhile_share * least)) break;
    best = std::move(lead);
    least = splines.misses().back();
    if (least < locking * splines.misses().front() || 2 * ends.size() > most_spans) break;
  }
  return best;
}

}  // namespace jetpinn::estimate

#include "patches/collocation.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "linalg/matching.hpp"
#include "linalg/small.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::patches {

using Kind = Argument::Kind;

void Collocation::use(const std::vector<analysis::Equation>& equations) {
  layout_ = &equations == &d_.system.equations ? &line_ : &layer_;
  if (layout_->equations == &equations) return;
  Layout& layout = *layout_ = {};
  layout.equations = &equations;
  const int variables = d_.system.variables();
  std::vector<std::vector<int>> highest;
  for (const analysis::Equation& equation : equations) {
    for (int k = 0; k < equation.formula.outputs(); ++k) {
      std::vector<int>& own = highest.emplace_back();
      for (const Argument& read : equation.formula.arguments()) {
        for (std::size_t i = 0; read.kind == Kind::field && i < read.derivative.size(); ++i) {
          const int order = read.derivative[i].orders[0];
          layout.couplings.push_back({static_cast<int>(highest.size()) - 1, read.index, order});
          if (order == d_.system.orders[read.index]) own.push_back(read.index);
        }
      }
    }
    layout.opaque.push_back(problem::is_opaque(equation.formula));
    std::vector<Scan>& scans = layout.scans.emplace_back();
    for (const auto& part : problem::expressions_in(equation.formula))
      scans.emplace_back(part, d_.is_rough);
  }

  const linalg::Matching matching(highest, variables);
  layout.residual_of = matching.row_of;
  int unpaired = 0;
  layout.variable_of.resize(variables);
  std::map<std::pair<int, int>, int> blocks;
  for (int v = 0; v < variables; ++v) {
    // Only in a layer in which a leading coefficient is zero. Its matrix is then singular.
    for (; layout.residual_of[v] < 0; ++unpaired) {
      if (!matching.matched[unpaired]) layout.residual_of[v] = unpaired;
    }
    layout.variable_of[layout.residual_of[v]] = v;
    blocks[{v, v}] = v;
  }
  for (Coupling& coupling : layout.couplings) {
    coupling.block =
        blocks
            .try_emplace({layout.variable_of[coupling.residual], coupling.variable}, blocks.size())
            .first->second;
  }
  linalg::BlockSolver::Pattern pattern(blocks.size());
  for (const auto& [place, block] : blocks) pattern[block] = place;
  layout.solver = std::make_unique<linalg::BlockSolver>(variables, d_.points(), std::move(pattern));
}

double Collocation::stretched(const Partial& part) const {
  return stretch == 1 ? part.weight : part.weight * std::pow(stretch, part.orders[0]);
}

void Collocation::gather(const std::vector<Argument>& arguments, const Matrix& slots,
                         const double* places) {
  const auto inputs = static_cast<Index>(arguments.size());
  arguments_.assign(slots.rows() * inputs, 0.0);
  for (Index i = 0; i < inputs; ++i) {
    const Argument& read = arguments[i];
    if (read.kind != Kind::field) {
      const double value = d_.given(read, 0);
      for (Index p = 0; p < slots.rows(); ++p)
        arguments_[p * inputs + i] = read.kind == Kind::coordinate ? places[p] : value;
      continue;
    }
    for (const Partial& part : read.derivative) {
      const double* values = &slots(0, d_.slot(read.index, part.orders[0]));
      const double weight = stretched(part);
      for (Index p = 0; p < slots.rows(); ++p) arguments_[p * inputs + i] += weight * values[p];
    }
  }
}

void Collocation::call(const analysis::Equation& equation, const Matrix& slots,
                       const std::vector<double>& places) {
  const Formula& formula = equation.formula;
  gather(formula.arguments(), slots, places.data());
  outputs_.resize(places.size() * formula.outputs());
  slopes_.resize(outputs_.size() * formula.inputs());
  d_.evaluate(equation.name, formula, static_cast<int>(places.size()), places.data(),
              arguments_.data(), outputs_.data(), slopes_.data());
}

bool Collocation::evaluate(const Patch& patch) {
  use(d_.equations(patch));
  const int p = d_.points();
  const int variables = d_.system.variables();
  places_.resize(p);
  for (int i = 0; i < p; ++i)
    places_[i] = d_.segments[patch.segment].evaluable(patch.place(d_.scheme->nodes[i]));
  d_.at_nodes(patch, tangent::value, values_);
  partials_.resize(p, static_cast<Index>(layout_->couplings.size()));
  residuals_.resize(p, variables);
  terms_.setZero(p, variables);
  bias_.setZero(p, variables);
  unknown_loads_.setZero(p * variables, static_cast<Index>(d_.unknowns.size()));

  using Strided = Eigen::Map<const Vector, 0, Eigen::InnerStride<>>;
  Index residual = 0;
  Index coupling = 0;
  for (const analysis::Equation& equation : *layout_->equations) {
    call(equation, values_, places_);
    const Index inputs = equation.formula.inputs();
    const Index outputs = equation.formula.outputs();
    for (Index k = 0; k < outputs; ++k, ++residual) {
      residuals_.col(residual) = Strided(&outputs_[k], p, Eigen::InnerStride<>(outputs));
      // What is left of the residual without the fields' terms is its source.
      Eigen::Matrix<double, Eigen::Dynamic, 1, 0, Scheme::most_points> source =
          residuals_.col(residual);
      for (Index i = 0; i < inputs; ++i) {
        const Argument& read = equation.formula.arguments()[i];
        const Strided slope(&slopes_[k * inputs + i], p, Eigen::InnerStride<>(outputs * inputs));
        if (read.kind == Kind::unknown)
          unknown_loads_.col(read.index).segment(residual * p, p) += d_.slopes[read.index] * slope;
        if (read.kind != Kind::field) continue;
        for (const Partial& part : read.derivative)
          partials_.col(coupling++) = stretched(part) * slope;
        const double share = epsilon * scatter(residual, i);
        for (int node = 0; node < p; ++node) {
          const double term = slope[node] * arguments_[node * inputs + i];
          source[node] -= term;
          terms_(node, residual) += std::abs(term);
          bias_(node, residual) += share * term;
        }
      }
      terms_.col(residual) += source.cwiseAbs();
      bias_.col(residual) += epsilon * scatter(residual, inputs) * source;
    }
  }
  rounding_ = epsilon * terms_;
  return std::isfinite(terms_.sum() + unknown_loads_.sum());
}

void Collocation::factor(const Patch& patch, const Vector& scales, double staleness) {
  Layout& layout = *layout_;
  const int p = d_.points();
  const double h = patch.half_width();
  bool fresh = std::abs(layout.half_width - h) <= staleness * h;
  for (Index c = 0; fresh && c < partials_.cols(); ++c) {
    fresh = (partials_.col(c) - layout.partials.col(c)).lpNorm<1>() <=
            staleness * partials_.col(c).lpNorm<1>();
  }
  if (fresh) return;
  layout.partials = partials_;
  layout.half_width = h;

  // Rows are scaled by the size of their operator, so that pivots do not depend on units.
  constexpr double least_scale = 1e-150;
  std::array<double, max_order + 1> powers{1};
  for (int q = 1; q <= max_order; ++q) powers[q] = powers[q - 1] * h;
  Matrix& rows = layout.row_scales;
  rows.setZero(p, d_.system.variables());
  for (Index c = 0; c < partials_.cols(); ++c) {
    const auto [residual, variable, order, block] = layout.couplings[c];
    const double scale = scales[d_.slot(variable, 0)];
    rows.col(residual) += (scale > 0 ? std::max(scale, least_scale) : 1) / powers[order] *
                          partials_.col(c).cwiseAbs();
  }
  rows = rows.unaryExpr([](double size) { return std::isnormal(1 / size) ? 1 / size : 1; });
  Matrix& blocks = layout.solver->blocks();
  blocks.setZero();
  for (Index c = 0; c < partials_.cols(); ++c) {
    const auto [residual, variable, order, block] = layout.couplings[c];
    const int q = d_.system.orders[variable] - order;
    const Eigen::Matrix<double, Eigen::Dynamic, 1, 0, Scheme::most_points> factors =
        powers[q] * partials_.col(c).cwiseProduct(rows.col(residual));
    if (q == 0) blocks.middleCols(block * p, p).diagonal() += factors;
    if (q > 0) blocks.middleCols(block * p, p) += factors.asDiagonal() * d_.scheme->at_nodes[q];
  }
  layout.solver->factor();
}

/// Replaces loads on the residuals by the changes of the weights that cancel them.
void Collocation::solve(Eigen::Ref<Matrix> loads) {
  const int p = d_.points();
  reordered_.resize(loads.rows(), loads.cols());
  for (int v = 0; v < d_.system.variables(); ++v) {
    const int residual = layout_->residual_of[v];
    reordered_.middleRows(v * p, p).noalias() =
        (-layout_->row_scales.col(residual)).asDiagonal() * loads.middleRows(residual * p, p);
  }
  layout_->solver->solve(reordered_);
  loads = reordered_;
}

const Matrix& Collocation::step_and_noise() {
  steps_.resize(residuals_.size(), 2);
  steps_.col(0) = residuals_.reshaped();
  for (Index row = 0; row < steps_.rows(); ++row)
    steps_(row, 1) = scatter(row, 0) * rounding_.data()[row];
  solve(steps_);
  return steps_;
}

void Collocation::set_probe_load(Eigen::Ref<Vector> load) const {
  const int p = d_.points();
  const Range& range = d_.system.range;
  for (Index c = 0; c < partials_.cols(); ++c) {
    const auto [residual, variable, order, block] = layout_->couplings[c];
    const double size = probe_sizes[variable] / std::pow(range.length(), order);
    for (int i = 0; i < p; ++i)
      load[residual * p + i] = std::hypot(load[residual * p + i], size * partials_(i, c));
  }
  // Neither even nor odd about any point, and so orthogonal to no mode.
  for (Index row = 0; row < load.size(); ++row)
    load[row] *= 1 + 0.9 * scatter(row / p, 0) * (places_[row % p] - range.lower) / range.length();
}

void Collocation::follow(Patch& patch) {
  const int p = d_.points();
  const Index columns = patch.state.cols();
  const double h = patch.half_width();
  patch.weights.conservativeResize(Eigen::NoChange, columns);
  Matrix& loads = patch.weights;
  loads.rightCols(columns - 1).setZero();
  loads.col(tangent::step) = residuals_.reshaped();
  loads.col(tangent::bias) = bias_.reshaped();
  const std::size_t draws = std::hash<double>()(patch.lower) + patch.segment;
  for (Index row = 0; row < loads.rows(); ++row)
    loads(row, tangent::noise) = scatter(row, draws) * rounding_.data()[row];
  loads.middleCols(tangent::first_unknown, unknown_loads_.cols()) = unknown_loads_;
  if (probe_sizes.size() > 0 && !d_.is_layer(patch)) set_probe_load(loads.col(tangent::probe));
  for (Index c = 0; c < partials_.cols(); ++c) {
    const auto [residual, variable, order, block] = layout_->couplings[c];
    Eigen::Matrix<double, Eigen::Dynamic, 1, 0, Scheme::most_points> taylor = partials_.col(c);
    for (int j = order; j < d_.system.orders[variable]; ++j) {
      if (j > order) taylor.array() *= h * (d_.scheme->nodes.array() + 1) / (j - order);
      const auto state = patch.state.row(d_.system.first_state[variable] + j);
      for (Index column = 1; column < columns; ++column) {
        if (state[column] != 0)
          loads.col(column).segment(residual * p, p) += state[column] * taylor;
      }
    }
  }
  solve(loads.rightCols(columns - 1));
}

void Collocation::measure_rounding(const Patch& patch) {
  const int p = d_.points();
  Index residual = 0;
  for (std::size_t e = 0; e < layout_->equations->size(); ++e) {
    const Formula& formula = (*layout_->equations)[e].formula;
    const bool reads_place = problem::reads(formula, Kind::coordinate);
    auto own = rounding_.middleCols(residual, formula.outputs());
    if (!layout_->opaque[e]) {
      Scan& scan = layout_->scans[e].front();
      if (reads_place || scan.is_worthwhile()) {
        gather(scan.arguments(), values_, places_.data());
        const auto error_at = [&](int node) {
          return scan.rounding_error(arguments_.data() + node * scan.arguments().size());
        };
        // The middle one, so that a singular end does not speak for the whole patch.
        std::array errors{error_at(p / 4), error_at(p / 2), error_at(3 * p / 4)};
        std::sort(errors.begin(), errors.end());
        own = own.cwiseMax(errors[1]);
      }
    } else if (reads_place) {
      // Rounding x moves a term by its slope, which is about its change over the patch's width.
      for (Index k = 0; k < own.cols(); ++k) {
        const auto terms = terms_.col(residual + k);
        own.col(k).array() += epsilon * std::abs(places_.back()) / patch.half_width() *
                              (terms.maxCoeff() - terms.minCoeff());
      }
    }
    residual += formula.outputs();
  }
}

double Collocation::argument_at(const Patch& patch, const Argument& argument, double s) const {
  if (argument.kind != Kind::field)
    return d_.given(argument, d_.segments[patch.segment].evaluable(patch.place(s)));
  double sum = 0;
  for (const Partial& part : argument.derivative)
    sum += stretched(part) * d_.derivative(patch, argument.index, part.orders[0], s, 1)[0];
  return sum;
}

/// The solution's slots at these places of [−1, 1].
void Collocation::sample(const Patch& patch, const std::vector<double>& local, Matrix& slots,
                         std::vector<double>& places) const {
  const int p = d_.points();
  const double h = patch.half_width();
  const int highest = *std::max_element(d_.system.orders.begin(), d_.system.orders.end());
  slots.resize(static_cast<Index>(local.size()), d_.slots());
  places.clear();
  for (const double s : local) {
    const auto row = static_cast<Index>(places.size());
    places.push_back(d_.segments[patch.segment].evaluable(patch.place(s)));
    double power = 1;
    for (int q = 0; q <= highest; ++q, power *= h) {
      const Scheme::ShortRow integral = d_.scheme->at(s, q);
      for (int v = 0; v < d_.system.variables(); ++v) {
        const int order = d_.system.orders[v] - q;
        if (order < 0) continue;
        double taylor = 0;
        for (int j = q - 1; j >= 0; --j) {
          taylor = taylor * h * (s + 1) / (j + 1) +
                   patch.state(d_.system.first_state[v] + order + j, tangent::value);
        }
        slots(row, d_.slot(v, order)) =
            taylor + power * integral.dot(patch.weights.col(tangent::value).segment(v * p, p));
      }
    }
  }
}

double Collocation::defect(const Patch& patch, const Vector& allowed) {
  // A functor cannot be looked into, so it is tried at this many places along the line.
  constexpr double functor_samples = 20'000;
  const int p = d_.points();
  // Extrapolating to an end magnifies a polynomial's error by about its degree.
  const double magnification = 4.0 * p;
  Matrix ends;
  std::vector<double> end_places;
  sample(patch, {-1, 1}, ends, end_places);

  std::vector<double> samples, sample_places, suspects, suspect_places;
  Matrix sampled, suspected;
  double worst = 0;
  Index residual = 0;
  for (std::size_t e = 0; e < layout_->equations->size(); ++e) {
    const analysis::Equation& equation = (*layout_->equations)[e];
    const Formula& formula = equation.formula;
    suspects.clear();
    for (Scan& scan : layout_->scans[e]) {
      if (!scan.is_worthwhile()) continue;
      if (samples.empty()) {
        samples = {-1};
        samples.insert(samples.end(), d_.scheme->nodes.begin(), d_.scheme->nodes.end());
        samples.push_back(1);
        sampled.resize(p + 2, d_.slots());
        sampled << ends.row(0), values_, ends.row(1);
        sample_places = places_;
        sample_places.insert(sample_places.begin(), end_places[0]);
        sample_places.push_back(end_places[1]);
      }
      gather(scan.arguments(), sampled, sample_places.data());
      const auto read = [&](const Argument& argument, double s) {
        return argument_at(patch, argument, s);
      };
      if (!scan.find_suspects(samples, arguments_.data(), read, suspects)) return HUGE_VAL;
    }
    if (d_.scans_functors && layout_->opaque[e] && problem::reads(formula, Kind::coordinate)) {
      const auto count = static_cast<int>(functor_samples * (patch.upper - patch.lower) /
                                          d_.system.range.length());
      for (int i = 0; i < count; ++i) suspects.push_back(-1 + (2 * i + 1.0) / count);
    }

    const auto judge = [&](const Matrix& slots, const std::vector<double>& places) {
      call(equation, slots, places);
      const double* slope = slopes_.data();
      for (std::size_t row = 0; row < outputs_.size(); ++row) {
        double explained = rounding_.col(residual + row % formula.outputs()).maxCoeff();
        for (const Argument& read : formula.arguments()) {
          for (std::size_t i = 0; read.kind == Kind::field && i < read.derivative.size(); ++i) {
            explained += std::abs(*slope * stretched(read.derivative[i])) *
                         allowed[d_.slot(read.index, read.derivative[i].orders[0])];
          }
          ++slope;
        }
        // At a singular point itself the residual need not be a number.
        const double ratio = std::abs(outputs_[row]) / (magnification * explained);
        if (std::isfinite(outputs_[row]) && ratio > worst) worst = ratio;
      }
    };
    judge(ends, end_places);
    if (!suspects.empty()) {
      sample(patch, suspects, suspected, suspect_places);
      judge(suspected, suspect_places);
    }
    residual += formula.outputs();
  }
  return worst;
}

double Collocation::growth_rate() const {
  // z′ = A·z, where the highest derivatives y follow from ∂F/∂y·y = −∂F/∂z·z.
  const analysis::LineSystem& system = d_.system;
  const int variables = system.variables();
  if (system.states() == 0) return 0;
  Matrix by_highest = Matrix::Zero(variables, variables);
  Matrix by_state = Matrix::Zero(variables, system.states());
  for (Index c = 0; c < partials_.cols(); ++c) {
    const auto [residual, variable, order, block] = layout_->couplings[c];
    (order == system.orders[variable] ? by_highest(residual, variable)
                                      : by_state(residual, system.first_state[variable] + order)) +=
        partials_(d_.points() - 1, c);
  }
  const Matrix highest = -linalg::solve_square(by_highest, by_state);
  Matrix rates = Matrix::Zero(system.states(), system.states());
  for (int v = 0; v < variables; ++v) {
    const int last = system.first_state[v + 1] - 1;
    for (int row = system.first_state[v]; row < last; ++row) rates(row, row + 1) = 1;
    if (system.orders[v] > 0) rates.row(last) = highest.row(v);
  }
  return rates.allFinite() ? linalg::spectral_abscissa(std::move(rates)) : 0;
}

/// For each coupling, the size of its term for a change of its variable by 1 over the line; and for
/// each variable, the sum of its own in its own equation.
std::pair<Vector, Vector> Collocation::term_sizes() const {
  Vector terms = partials_.row(d_.points() / 2).cwiseAbs();
  Vector own = Vector::Zero(d_.system.variables());
  for (Index c = 0; c < terms.size(); ++c) {
    const auto [residual, variable, order, block] = layout_->couplings[c];
    for (int k = 0; k < order; ++k) terms[c] /= d_.system.range.length();
    if (layout_->residual_of[variable] == residual) own[variable] += terms[c];
  }
  return {terms, own};
}

void Collocation::add_balance(const Patch& patch, Vector& sizes) const {
  const double share = (patch.upper - patch.lower) / d_.system.range.length();
  const Vector own = term_sizes().second;
  for (Index v = 0; v < sizes.size(); ++v) {
    if (own[v] > 0) sizes[v] += share * terms_(d_.points() / 2, layout_->residual_of[v]) / own[v];
  }
}

void Collocation::raise_to_driven(Vector& sizes) const {
  const auto [terms, own] = term_sizes();
  for (int v = 0; v < d_.system.variables(); ++v)
    sizes[v] = std::max(sizes[v], values_.col(d_.slot(v, 0)).lpNorm<Eigen::Infinity>());
  for (Index turn = 0; turn < 2 * terms.size(); ++turn) {
    const Index c = turn < terms.size() ? turn : 2 * terms.size() - 1 - turn;
    const int driver = layout_->couplings[c].variable;
    const int driven = layout_->variable_of[layout_->couplings[c].residual];
    // With a gain above 1, a loop would raise the sizes without end.
    if (own[driven] > 0)
      sizes[driven] =
          std::max(sizes[driven], std::min(terms[c] / own[driven], 1.0) * sizes[driver]);
  }
}

double Collocation::cost() const {
  // What a formula and the handling of a small matrix take, beside a factorisation.
  constexpr double per_partial = 150;
  return layout_->solver->cost() + per_partial * static_cast<double>(partials_.size());
}

}  // namespace jetpinn::patches

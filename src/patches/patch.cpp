#include "patches/patch.hpp"

#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include "jetpinn/error.hpp"
#include "jets/plan.hpp"

namespace jetpinn::patches {

double scatter(std::size_t a, std::size_t b) {
  // SplitMix64's mixing, since a generator's state would depend on the order of the calls.
  std::uint64_t bits = 0x9E3779B97F4A7C15ULL * (a + 1) + 0xD1B54A32D192ED03ULL * (b + 1);
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
  const double size = 0.5 + 0x1p-54 * static_cast<double>(bits >> 11);
  return (bits & 1024) != 0 ? size : -size;
}

Discretization Discretization::with(Nodes nodes) const {
  Discretization other = *this;
  other.scheme = &Scheme::of(nodes, points());
  return other;
}

double Discretization::smoothing() const {
  // Far wider than a patch's error, so that no patch can step over what is smoothed.
  constexpr double smoothing_per_goal = 100;
  return smoothing_per_goal * goal / (is_rough ? rough_allowance : 1);
}

double Discretization::given(const Argument& read, double place, double normal) const {
  if (read.kind == Argument::Kind::unknown) return unknowns[read.index];
  if (read.kind == Argument::Kind::coordinate) return place;
  if (read.kind == Argument::Kind::normal) return normal;
  const int order = std::min(jets::order(read.derivative), system.orders[read.index]);
  const double size = expected.size() > 0 ? expected[slot(read.index, order)] : 0;
  return smoothing() * (size > 0 ? size : 1);
}

RowVector Discretization::derivative(const Patch& patch, int variable, int order, double s,
                                     Index columns) const {
  const int highest = system.orders[variable];
  const double h = patch.half_width();
  double power = 1;
  for (int k = order; k < highest; ++k) power *= h;
  for (int k = highest; k < order; ++k) power /= h;
  RowVector result =
      power * scheme->at(s, highest - order)
                  .lazyProduct(patch.weights.block(variable * points(), 0, points(), columns));
  double taylor = 1;
  for (int j = order; j < highest; taylor *= h * (s + 1) / (++j - order))
    result += taylor * patch.state.row(system.first_state[variable] + j).head(columns);
  return result;
}

RowVector Discretization::read(const Patch& patch, const Argument& field, double s,
                               Index columns) const {
  RowVector sum = RowVector::Zero(columns);
  for (const Partial& part : field.derivative)
    sum += part.weight * derivative(patch, field.index, part.orders[0], s, columns);
  return sum;
}

void Discretization::at_nodes(const Patch& patch, Index column, Matrix& values) const {
  const int p = points();
  const double h = patch.half_width();
  values.resize(p, slots());
  for (int v = 0; v < system.variables(); ++v) {
    const int highest = system.orders[v];
    const auto w = patch.weights.col(column).segment(v * p, p);
    const double* z = patch.state.data() + column * system.states() + system.first_state[v];
    values.col(slot(v, highest)) = w;
    double power = h;
    for (int k = highest - 1; k >= 0; --k, power *= h) {
      auto own = values.col(slot(v, k));
      own.noalias() = scheme->at_nodes[highest - k].lazyProduct(w);
      for (int i = 0; i < p; ++i) {
        double taylor = 0;
        for (int j = highest - 1; j > k; --j)
          taylor = (taylor + z[j]) * h * (scheme->nodes[i] + 1) / (j - k);
        own[i] = z[k] + (taylor + power * own[i]);
      }
    }
  }
}

Matrix Discretization::handed_over(const Patch& patch) const {
  const Index columns = patch.weights.cols();
  const double h = patch.half_width();
  Matrix next(system.states(), columns);
  for (int v = 0; v < system.variables(); ++v) {
    const int highest = system.orders[v];
    const int first = system.first_state[v];
    double power = h;
    for (int k = highest - 1; k >= 0; --k, power *= h) {
      auto own = next.row(first + k);
      own = power * scheme->at_end[highest - k].lazyProduct(
                        patch.weights.middleRows(v * points(), points()));
      double taylor = 2 * h;
      for (int j = k + 1; j < highest; taylor *= 2 * h / (++j - k))
        own += taylor * patch.state.row(first + j);
      own += patch.state.row(first + k);
    }
  }
  // Most of a singularity's integral may lie nearer to it than any node.
  constexpr double unseen_share = 10;
  const std::size_t draw = std::hash<double>()(patch.upper) + patch.segment;
  for (Index row = 0; row < next.rows(); ++row) {
    const double value = next(row, tangent::value);
    const double change = value - patch.state(row, tangent::value);
    // What has underflowed may have been anything that small.
    const double lost = value != 0 || change != 0 ? std::numeric_limits<double>::min() : 0;
    next(row, tangent::noise) += scatter(row, draw) * (epsilon * std::abs(value) + lost) +
                                 (patch.unresolved ? unseen_share * change : 0);
  }

  // If a break is off by δx, the state is by its slope times δx.
  const Segment& segment = segments[patch.segment];
  for (const auto& [s, error] :
       {std::pair(-1, patch.lower == segment.lower ? segment.lower_error : 0),
        std::pair(1, patch.upper == segment.upper ? segment.upper_error : 0)}) {
    for (int v = 0; v < system.variables() && error > 0; ++v) {
      for (int k = 0; k < system.orders[v]; ++k) {
        next(system.first_state[v] + k, s < 0 ? tangent::bias : tangent::noise) +=
            scatter(s + 1, draw) * error * derivative(patch, v, k + 1, s, 1)[0];
      }
    }
  }
  if (patch.upper < segment.upper) return next;
  const auto field = [&](const Argument& argument) {
    RowVector sum = RowVector::Zero(columns);
    for (const auto& [orders, weight] : argument.derivative) {
      sum += weight * (orders[0] < system.orders[argument.index]
                           ? RowVector(next.row(system.first_state[argument.index] + orders[0]))
                           : derivative(patch, argument.index, orders[0], 1, columns));
    }
    return sum;
  };
  std::vector<double> partials;
  for (const Event* event : segment.events) {
    const Matrix values = linearized(event->name, event->values, on_line(patch, patch.upper), 0,
                                     columns, field, partials);
    for (Index k = 0; k < values.rows(); ++k) {
      const Field& target = event->targets[k];
      next.row(system.first_state[target.index] + jets::order(target.derivative)) = values.row(k);
    }
  }
  return next;
}

Matrix Discretization::linearized(const std::string& name, const Formula& formula, double place,
                                  double normal, Index columns,
                                  const std::function<RowVector(const Argument&)>& field,
                                  std::vector<double>& partials) const {
  Matrix arguments = Matrix::Zero(formula.inputs(), columns);
  for (int i = 0; i < formula.inputs(); ++i) {
    const Argument& argument = formula.arguments()[i];
    if (argument.kind == Argument::Kind::field) {
      arguments.row(i) = field(argument);
    } else {
      arguments(i, tangent::value) = given(argument, place, normal);
    }
    if (argument.kind == Argument::Kind::unknown && columns >= driven())
      arguments(i, tangent::first_unknown + argument.index) = slopes[argument.index];
  }
  Vector outputs(formula.outputs());
  partials.resize(outputs.size() * formula.inputs());
  evaluate(name, formula, 1, &place, arguments.data(), outputs.data(), partials.data());
  Matrix result =
      Eigen::Map<Matrix>(partials.data(), formula.inputs(), outputs.size()).transpose() * arguments;
  result.col(tangent::value) = outputs;
  return result;
}

void Discretization::evaluate(const std::string& name, const Formula& formula, int count,
                              const double* places, const double* arguments, double* outputs,
                              double* partials) const {
  try {
    formula.evaluate(count, arguments, outputs, partials);
  } catch (const std::exception& error) {
    for (int i = 0; count > 1 && i < count; ++i)
      evaluate(name, formula, 1, places + i, arguments + i * formula.inputs(), outputs, partials);
    throw InputError(fmt::format("'{}' failed at {} = {:.6g}: {}", name, system.range.name, *places,
                                 error.what()));
  }
}

}  // namespace jetpinn::patches

#include "jetpinn/formula.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "jetpinn/error.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn {
namespace {

/// What a formula gives at some points.
struct Evaluation {
  std::vector<double> outputs;
  std::vector<double> partials;

  Evaluation(std::size_t count, int output_count, int input_count)
      : outputs(count * output_count), partials(count * output_count * input_count) {}
};

/// Evaluates formulas side by side; `slots[part]` says where each finds its arguments.
struct Stack {
  std::vector<Formula> parts;
  std::vector<std::vector<int>> slots;
  std::ptrdiff_t input_count = 0;
  std::ptrdiff_t output_count = 0;

  void operator()(int count, const double* arguments, double* outputs, double* partials) const {
    std::fill_n(partials, count * output_count * input_count, 0.0);
    std::ptrdiff_t first_output = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Formula& part = parts[i];
      std::vector<double> own(count * slots[i].size());
      for (int point = 0, at = 0; point < count; ++point) {
        for (const int slot : slots[i]) own[at++] = arguments[point * input_count + slot];
      }
      Evaluation result(count, part.outputs(), part.inputs());
      part.evaluate(count, own.data(), result.outputs.data(), result.partials.data());
      const double* partial = result.partials.data();
      const double* output = result.outputs.data();
      for (auto first = first_output; first < count * output_count; first += output_count) {
        for (auto row = first; row < first + part.outputs(); ++row) {
          outputs[row] = *output++;
          for (const int slot : slots[i]) partials[row * input_count + slot] += *partial++;
        }
      }
      first_output += part.outputs();
    }
  }
};

struct Composition {
  Formula inner;
  int output_count;
  Formula::Kernel outer;

  void operator()(int count, const double* arguments, double* outputs, double* partials) const {
    const std::ptrdiff_t middle = inner.outputs();
    const std::ptrdiff_t inputs = inner.inputs();
    Evaluation first(count, inner.outputs(), inner.inputs());
    inner.evaluate(count, arguments, first.outputs.data(), first.partials.data());
    Evaluation second(count, output_count, inner.outputs());
    outer(count, first.outputs.data(), outputs, second.partials.data());
    std::fill_n(partials, count * output_count * inputs, 0.0);
    const double* factor = second.partials.data();
    for (int point = 0; point < count; ++point) {
      const double* inner_partials = first.partials.data() + point * middle * inputs;
      for (int k = 0; k < output_count; ++k, partials += inputs) {
        for (int m = 0; m < middle; ++m, ++factor) {
          if (*factor == 0) continue;
          const double slope = *factor;
          for (int i = 0; i < inputs; ++i) partials[i] += slope * inner_partials[m * inputs + i];
        }
      }
    }
  }
};

}  // namespace

Field Field::d(Coordinate x, int order) const {
  Field result = *this;
  for (Partial& part : result.derivative) part.orders.at(x.axis) += order;
  return result;
}

Field operator+(Field a, const Field& b) {
  if (a.index != b.index || !(a.mirror == b.mirror)) {
    throw InputError("only one field's derivatives can be summed; add other fields in a formula");
  }
  a.derivative.insert(a.derivative.end(), b.derivative.begin(), b.derivative.end());
  std::stable_sort(a.derivative.begin(), a.derivative.end(),
                   [](const Partial& p, const Partial& q) { return p.orders > q.orders; });
  return a;
}

Field operator-(const Field& a, const Field& b) {
  return a + -1.0 * b;
}

Field operator*(double weight, Field field) {
  for (Partial& part : field.derivative) part.weight *= weight;
  return field;
}

Field laplacian(const Field& field, const std::vector<Coordinate>& coordinates) {
  Field sum{field.index, {}, field.mirror};
  for (const Coordinate x : coordinates) sum = sum + field.d(x, 2);
  return sum;
}

Formula::Formula(const Field& field)
    : arguments_{{Argument::Kind::field, field.index, field.derivative, field.mirror}} {}

Formula::Formula(Unknown unknown) : arguments_{{Argument::Kind::unknown, unknown.index}} {}

Formula::Formula(Coordinate coordinate)
    : arguments_{{Argument::Kind::coordinate, coordinate.axis}} {}

Formula::Formula(Normal normal) : arguments_{{Argument::Kind::normal, normal.coordinate.axis}} {}

Formula::Formula(const Smoothing& smoothing)
    : arguments_{{Argument::Kind::smoothing, smoothing.field.index, smoothing.field.derivative}} {}

Formula::Formula(std::vector<Argument> arguments)
    : arguments_(std::move(arguments)), outputs_(inputs()) {}

Formula::Formula(const std::vector<Formula>& parts) : outputs_(0) {
  if (parts.size() == 1) {
    *this = parts.front();
    return;
  }
  const bool plain =
      std::none_of(parts.begin(), parts.end(), [](const Formula& part) { return part.source(); });
  Stack stack{parts, {}};
  for (const Formula& part : parts) {
    outputs_ += part.outputs_;
    std::vector<int>& slots = stack.slots.emplace_back();
    for (const Argument& argument : part.arguments_) {
      const auto known =
          plain ? arguments_.end() : std::find(arguments_.begin(), arguments_.end(), argument);
      slots.push_back(static_cast<int>(known - arguments_.begin()));
      if (known == arguments_.end()) arguments_.push_back(argument);
    }
  }
  stack.input_count = inputs();
  stack.output_count = outputs_;
  if (!plain) source_ = std::make_shared<const Source>(Source{std::move(stack), {}, parts});
}

Formula::Formula(const Formula& inner, int outputs, Kernel kernel)
    : arguments_(inner.arguments_), outputs_(outputs) {
  Kernel whole = inner.is_plain() ? kernel : Composition{inner, outputs, kernel};
  source_ =
      std::make_shared<const Source>(Source{std::move(whole), {}, {inner}, std::move(kernel)});
}

void Formula::evaluate(int count, const double* arguments, double* outputs,
                       double* partials) const {
  if (source_) {
    source_->kernel(count, arguments, outputs, partials);
    return;
  }
  for (int row = 0; row < count * outputs_; ++row) {
    outputs[row] = arguments[row];
    for (int i = 0; i < outputs_; ++i) *partials++ = i == row % outputs_ ? 1 : 0;
  }
}

Formula constant(double value) {
  return {Formula(std::vector<Argument>()), 1,
          [value](int count, const double* /*arguments*/, double* outputs, double* /*partials*/) {
            std::fill_n(outputs, count, value);
          }};
}

Formula normal_derivative(const Field& field, const std::vector<Coordinate>& coordinates) {
  std::vector<Formula> pairs;
  for (const Coordinate x : coordinates) pairs.insert(pairs.end(), {field.d(x), Normal{x}});
  const auto dot = [width = static_cast<int>(pairs.size())](int count, const double* arguments,
                                                            double* outputs, double* partials) {
    std::fill_n(outputs, count, 0.0);
    for (int i = 0; i < count * width; i += 2) {
      outputs[i / width] += arguments[i] * arguments[i + 1];
      partials[i] = arguments[i + 1];
      partials[i + 1] = arguments[i];
    }
  };
  return {Formula(pairs), 1, dot};
}

}  // namespace jetpinn

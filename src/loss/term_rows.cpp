#include "loss/term_rows.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <numeric>

#include <fmt/core.h>

#include "jetpinn/error.hpp"

namespace jetpinn::loss {

TermRows::TermRows(const LossParts& parts) : parts_(parts) {
  const auto grow = [](std::initializer_list<std::vector<double>*> buffers, std::size_t size) {
    for (auto* buffer : buffers) buffer->resize(std::max(buffer->size(), size));
  };
  grow({&unknowns_, &unknown_slopes_, &unknown_gradient_}, parts.model.unknowns.size());
  for (std::size_t t = 0; t < parts.terms.size(); ++t) {
    const std::size_t points = parts.wiring.terms[t].tile_points;
    const Formula& formula = parts.terms[t].formula;
    grow({&arguments_, &argument_adjoints_}, points * formula.inputs());
    grow({&rows_, &row_scales_}, points * formula.outputs());
    grow({&partials_}, points * formula.outputs() * formula.inputs());
  }
}

void TermRows::load(const double* parameters) {
  const Model& model = parts_.model;
  for (std::size_t k = 0; k < unknowns_.size(); ++k) {
    const double parameter = parameters[model.weight_count() + k];
    unknowns_[k] = model.unknowns[k].value(parameter);
    unknown_slopes_[k] = model.unknowns[k].slope(parameter);
    unknown_gradient_[k] = 0;
  }
  loss = 0;
}

const double* TermRows::make_rows() {
  gather_others();
  call_formula();
  const LossTerm& own = term();
  const int outputs = own.formula.outputs();
  for (Index p = tile_.first, row = 0; p < tile_.first + tile_.count; ++p) {
    for (int k = 0; k < outputs; ++k, ++row) {
      const double target = own.target(p, k);
      const double scale = own.scale(p, k);
      row_scales_[row] = std::isnan(target) ? 0 : scale;
      rows_[row] = std::isnan(target) ? 0 : scale * (rows_[row] - target);
    }
  }
  return rows_.data();
}

void TermRows::gather_fields(const Wiring::Use& use, const double* jets) {
  const int inputs = term().formula.inputs();
  for (const auto [argument, element] : use.wires) {
    for (Index p = 0; p < tile_.count; ++p) {
      arguments_[p * inputs + argument] = jets[p * use.elements_per_point + element];
    }
  }
}

void TermRows::gather_others() {
  const Points& points = term().points;
  const int inputs = term().formula.inputs();
  for (int i = 0; i < inputs; ++i) {
    const Argument& argument = term().formula.arguments()[i];
    const auto fill = [&](const double* from, Index stride) {
      for (Index p = 0; p < tile_.count; ++p) arguments_[p * inputs + i] = from[p * stride];
    };
    if (argument.kind == Argument::Kind::unknown) {
      fill(&unknowns_[argument.index], 0);
    } else if (argument.kind == Argument::Kind::coordinate) {
      fill(points[tile_.first] + argument.index, points.dimension);
    } else if (argument.kind == Argument::Kind::smoothing) {
      const double width = parts_.model.smoothing * parts_.model.fields[argument.index].size;
      fill(&width, 0);
    } else if (argument.kind == Argument::Kind::normal) {
      if (points.normals.empty()) {
        throw InputError(fmt::format("'{}' reads a normal away from the boundary", term().name));
      }
      fill(&points.normals[tile_.first * points.dimension + argument.index], points.dimension);
    }
  }
}

void TermRows::call_formula() {
  const Formula& formula = term().formula;
  try {
    formula.evaluate(static_cast<int>(tile_.count), arguments_.data(), rows_.data(),
                     partials_.data());
  } catch (const std::exception& error) {
    const auto throws_at = [&](Index point) {
      try {
        formula.evaluate(1, arguments_.data() + point * formula.inputs(), rows_.data(),
                         partials_.data());
      } catch (const std::exception&) {
        return true;
      }
      return false;
    };
    Index p = 0;
    while (p < tile_.count - 1 && !throws_at(p)) ++p;
    throw InputError(fmt::format("'{}' failed at {}: {}", term().name,
                                 parts_.domain.describe(term().points[tile_.first + p]),
                                 error.what()));
  }
}

void TermRows::weigh(const double* weights) {
  const int inputs = term().formula.inputs();
  const int outputs = term().formula.outputs();
  const Index count = parts_.rows(tile_);
  loss += std::inner_product(rows_.begin(), rows_.begin() + count, rows_.begin(), 0.0);
  for (Index row = 0; row < count; ++row) {
    row_scales_[row] *= weights != nullptr ? weights[tile_.row + row] : 2 * rows_[row];
  }
  for (int i = 0; i < inputs; ++i) {
    for (Index p = 0; p < tile_.count; ++p) {
      double sum = 0;
      for (Index row = p * outputs; row < (p + 1) * outputs; ++row) {
        sum += row_scales_[row] * partials_[row * inputs + i];
      }
      argument_adjoints_[p * inputs + i] = sum;
    }
  }
  add_unknown_adjoints_to(unknown_gradient_.data(), 0);
}

void TermRows::pick(int output, double* unknowns, Index point_stride) {
  const int inputs = term().formula.inputs();
  for (Index p = 0, row = output; p < tile_.count; ++p, row += term().formula.outputs()) {
    for (int i = 0; i < inputs; ++i) {
      argument_adjoints_[p * inputs + i] = row_scales_[row] * partials_[row * inputs + i];
    }
  }
  add_unknown_adjoints_to(unknowns, point_stride);
}

void TermRows::scatter(const Wiring::Use& use, double* adjoints) const {
  const int inputs = term().formula.inputs();
  std::fill_n(adjoints, tile_.count * use.elements_per_point, 0.0);
  for (const auto [argument, element] : use.wires) {
    for (Index p = 0; p < tile_.count; ++p) {
      adjoints[p * use.elements_per_point + element] += argument_adjoints_[p * inputs + argument];
    }
  }
}

void TermRows::add_gradient_to(double* gradient) const {
  gradient += parts_.model.weight_count();
  for (const double slope : unknown_gradient_) *gradient++ += slope;
}

void TermRows::add_unknown_adjoints_to(double* unknowns, Index point_stride) const {
  const Formula& formula = term().formula;
  for (int i = 0; i < formula.inputs(); ++i) {
    const Argument& argument = formula.arguments()[i];
    if (argument.kind != Argument::Kind::unknown) continue;
    for (Index p = 0; p < tile_.count; ++p) {
      unknowns[p * point_stride + argument.index] +=
          unknown_slopes_[argument.index] * argument_adjoints_[p * formula.inputs() + i];
    }
  }
}

}  // namespace jetpinn::loss

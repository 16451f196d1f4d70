#include "problem/term_worker.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>

#include <fmt/core.h>

#include "jetpinn/error.hpp"

namespace jetpinn::problem {
namespace {

void grow(std::vector<double>& buffer, std::size_t size) {
  buffer.resize(std::max(buffer.size(), size));
}

int source_of(const Argument& argument, const Model& model, std::vector<Wiring::Source>& sources) {
  const int network = model.fields[argument.index].network;
  const auto found = std::find_if(sources.begin(), sources.end(), [&](const Wiring::Source& s) {
    return s.network == network && s.mirror == argument.mirror;
  });
  if (found != sources.end()) return static_cast<int>(found - sources.begin());
  sources.push_back({network, argument.mirror, {}});
  return static_cast<int>(sources.size()) - 1;
}

}  // namespace

Wiring::Wiring(const Model& model, const std::vector<LossTerm>& loss_terms) {
  for (const LossTerm& loss_term : loss_terms) {
    const std::vector<Argument>& arguments = loss_term.formula.arguments();
    std::map<int, std::vector<int>> readers;
    for (int i = 0; i < loss_term.formula.inputs(); ++i) {
      if (arguments[i].kind != Argument::Kind::field) continue;
      readers[source_of(arguments[i], model, sources)].push_back(i);
    }
    Term& term = terms.emplace_back();
    for (const auto& [index, reading] : readers) {
      Source& source = sources[index];
      const network::Network& network = model.networks[source.network];
      const int outputs = network.layers.back().outputs;
      std::vector<Derivative> wanted;
      for (const int i : reading) wanted.push_back(arguments[i].derivative);
      const jets::Plan& plan = source.plans.emplace_back(wanted);
      Use use{index, static_cast<int>(source.plans.size()) - 1, plan.channel_count() * outputs, {}};
      for (const int i : reading) {
        use.wires.push_back({i, plan.channel(arguments[i].derivative) * outputs +
                                    model.fields[arguments[i].index].output});
      }
      term.uses.push_back(std::move(use));
      term.tile_points = std::min(term.tile_points, network::TilePass::capacity(plan));
      term.flops_per_point +=
          2.0 * plan.channel_count() * static_cast<double>(network.end() - network.begin());
    }
  }
}

TermWorker::TermWorker(const Model& model, const Domain& domain, const std::vector<LossTerm>& terms,
                       const Wiring& wiring, network::KernelOptions kernels)
    : model_(model), domain_(domain), terms_(terms), wiring_(wiring) {
  for (const Wiring::Source& source : wiring.sources) {
    passes_.push_back(
        network::TilePass::create(model.networks[source.network], source.plans, kernels));
  }
  for (auto* buffer : {&unknowns_, &unknown_slopes_, &unknown_gradient_}) {
    grow(*buffer, model.unknowns.size());
  }
  for (std::size_t t = 0; t < terms.size(); ++t) {
    const std::size_t points = wiring.terms[t].tile_points;
    const Formula& formula = terms[t].formula;
    for (const Wiring::Use& use : wiring.terms[t].uses)
      grow(jets_, points * use.elements_per_point);
    grow(mirrored_, points * max_coordinates);
    for (auto* buffer : {&arguments_, &argument_adjoints_})
      grow(*buffer, points * formula.inputs());
    for (auto* buffer : {&rows_, &row_scales_}) grow(*buffer, points * formula.outputs());
    grow(partials_, points * formula.outputs() * formula.inputs());
  }
}

void TermWorker::load(const double* parameters, bool differentiate) {
  for (const auto& pass : passes_) pass->load(parameters, differentiate);
  for (std::size_t k = 0; k < unknowns_.size(); ++k) {
    const double parameter = parameters[model_.weight_count() + k];
    unknowns_[k] = model_.unknowns[k].value(parameter);
    unknown_slopes_[k] = model_.unknowns[k].slope(parameter);
    unknown_gradient_[k] = 0;
  }
  loss = 0;
}

const double* TermWorker::evaluate(int term_index, std::ptrdiff_t first, int count) {
  term_ = term_index;
  count_ = count;
  const LossTerm& term = terms_[term_];
  for (const Wiring::Use& use : wiring_.terms[term_].uses) gather_fields(use, term.points[first]);
  gather_others(first);
  call_formula(first);
  const int outputs = term.formula.outputs();
  for (int p = 0, row = 0; p < count; ++p) {
    const double point_scale = term.point_scales.empty() ? 1 : term.point_scales[first + p];
    for (int k = 0; k < outputs; ++k, ++row) {
      const double target = term.target(first + p, k);
      const double scale = point_scale * (term.scales.empty() ? 1 : term.scales[k]);
      row_scales_[row] = std::isnan(target) ? 0 : scale;
      rows_[row] = std::isnan(target) ? 0 : scale * (rows_[row] - target);
    }
  }
  return rows_.data();
}

void TermWorker::gather_fields(const Wiring::Use& use, const double* points) {
  const int dimension = domain_.dimension();
  if (const auto& mirror = wiring_.sources[use.source].mirror) {
    std::copy_n(points, count_ * dimension, mirrored_.begin());
    for (int i = mirror->coordinate.axis; i < count_ * dimension; i += dimension) {
      mirrored_[i] = 2 * mirror->position - mirrored_[i];
    }
    points = mirrored_.data();
  }
  passes_[use.source]->forward(use.plan, points, count_, dimension, jets_.data());
  const int inputs = terms_[term_].formula.inputs();
  for (const auto [argument, element] : use.wires) {
    for (int p = 0; p < count_; ++p) {
      arguments_[p * inputs + argument] = jets_[p * use.elements_per_point + element];
    }
  }
}

void TermWorker::gather_others(std::ptrdiff_t first) {
  const LossTerm& term = terms_[term_];
  const int inputs = term.formula.inputs();
  const int dimension = term.points.dimension;
  for (int i = 0; i < inputs; ++i) {
    const Argument& argument = term.formula.arguments()[i];
    const auto fill = [&](const double* from, std::ptrdiff_t stride) {
      for (int p = 0; p < count_; ++p) arguments_[p * inputs + i] = from[p * stride];
    };
    if (argument.kind == Argument::Kind::unknown) {
      fill(&unknowns_[argument.index], 0);
    } else if (argument.kind == Argument::Kind::coordinate) {
      fill(term.points[first] + argument.index, dimension);
    } else if (argument.kind == Argument::Kind::smoothing) {
      const double width = model_.smoothing * model_.fields[argument.index].size;
      fill(&width, 0);
    } else if (argument.kind == Argument::Kind::normal) {
      if (term.points.normals.empty()) {
        throw InputError(fmt::format("'{}' reads a normal away from the boundary", term.name));
      }
      fill(&term.points.normals[first * dimension + argument.index], dimension);
    }
  }
}

void TermWorker::call_formula(std::ptrdiff_t first) {
  const LossTerm& term = terms_[term_];
  try {
    term.formula.evaluate(count_, arguments_.data(), rows_.data(), partials_.data());
  } catch (const std::exception& error) {
    std::ptrdiff_t p = 0;
    try {
      for (; p < count_ - 1; ++p) {
        term.formula.evaluate(1, &arguments_[p * term.formula.inputs()], rows_.data(),
                              partials_.data());
      }
    } catch (const std::exception&) {
      // p is now the point that throws.
    }
    throw InputError(fmt::format("'{}' failed at {}: {}", term.name,
                                 domain_.describe(term.points[first + p]), error.what()));
  }
}

void TermWorker::accumulate(const double* weights, double factor) {
  const int inputs = terms_[term_].formula.inputs();
  const int outputs = terms_[term_].formula.outputs();
  for (int row = 0; row < count_ * outputs; ++row) row_scales_[row] *= factor * weights[row];
  for (int i = 0; i < inputs; ++i) {
    for (int p = 0; p < count_; ++p) {
      double sum = 0;
      for (int row = p * outputs; row < (p + 1) * outputs; ++row) {
        sum += row_scales_[row] * partials_[row * inputs + i];
      }
      argument_adjoints_[p * inputs + i] = sum;
    }
  }
  for (const Wiring::Use& use : wiring_.terms[term_].uses) {
    passes_[use.source]->backward(scatter(use));
  }
  add_unknown_adjoints_to(unknown_gradient_.data(), 0);
}

void TermWorker::add_gradient_to(double* gradient) const {
  for (const auto& pass : passes_) pass->add_gradient_to(gradient);
  gradient += model_.weight_count();
  for (const double slope : unknown_gradient_) *gradient++ += slope;
}

void TermWorker::add_jacobian_to(double* rows, std::ptrdiff_t point_stride) {
  const int inputs = terms_[term_].formula.inputs();
  const int outputs = terms_[term_].formula.outputs();
  for (int k = 0; k < outputs; ++k, rows += model_.parameters.size()) {
    for (int p = 0, row = k; p < count_; ++p, row += outputs) {
      for (int i = 0; i < inputs; ++i) {
        argument_adjoints_[p * inputs + i] = row_scales_[row] * partials_[row * inputs + i];
      }
    }
    for (const Wiring::Use& use : wiring_.terms[term_].uses) {
      passes_[use.source]->backward_by_point(scatter(use), rows, point_stride);
    }
    add_unknown_adjoints_to(rows + model_.weight_count(), point_stride);
  }
}

const double* TermWorker::scatter(const Wiring::Use& use) {
  const int inputs = terms_[term_].formula.inputs();
  std::fill_n(jets_.begin(), count_ * use.elements_per_point, 0.0);
  for (const auto [argument, element] : use.wires) {
    for (int p = 0; p < count_; ++p) {
      jets_[p * use.elements_per_point + element] += argument_adjoints_[p * inputs + argument];
    }
  }
  return jets_.data();
}

void TermWorker::add_unknown_adjoints_to(double* unknowns, std::ptrdiff_t point_stride) const {
  const Formula& formula = terms_[term_].formula;
  for (int i = 0; i < formula.inputs(); ++i) {
    const Argument& argument = formula.arguments()[i];
    if (argument.kind != Argument::Kind::unknown) continue;
    for (int p = 0; p < count_; ++p) {
      unknowns[p * point_stride + argument.index] +=
          unknown_slopes_[argument.index] * argument_adjoints_[p * formula.inputs() + i];
    }
  }
}

}  // namespace jetpinn::problem

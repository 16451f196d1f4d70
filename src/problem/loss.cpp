#include "problem/loss.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::problem {

Loss::Loss(const Model& model, const Domain& domain, std::vector<LossTerm> terms,
           network::KernelOptions kernels)
    : model_(model),
      domain_(domain),
      terms_(std::move(terms)),
      kernels_(kernels),
      wiring_(model, terms_),
      workers_(1) {}

Index Loss::rows() const {
  Index count = 0;
  for (const LossTerm& term : terms_) count += term.rows();
  return count;
}

TermWorker& Loss::worker(int index) {
  // Made by the thread that uses it, so that its memory is near that thread.
  auto& slot = workers_[index];
  if (!slot) slot = std::make_unique<TermWorker>(model_, domain_, terms_, wiring_, kernels_);
  return *slot;
}

void Loss::select_rows(Index first, Index capacity) {
  spans_.clear();
  Index row = 0;
  for (int t = 0; t < static_cast<int>(terms_.size()); ++t) {
    const LossTerm& term = terms_[t];
    const Index outputs = term.formula.outputs();
    const Index skipped = std::min(first, term.rows());
    const Index count = std::min(term.rows() - skipped, capacity - row) / outputs;
    if (count > 0) spans_.push_back({t, skipped / outputs, count, row});
    if (skipped + count * outputs < term.rows()) break;
    first -= skipped;
    row += count * outputs;
  }
}

template <class Visit>
int Loss::for_each_tile(const double* x, double passes, Visit visit, double* gradient) {
  const auto flops_of = [&](const Span& span) {
    if (terms_[span.term].summed) return 0.0;
    return static_cast<double>(span.count) * wiring_.terms[span.term].flops_per_point;
  };
  double total = 0;
  for (const Span& span : spans_) total += flops_of(span);
  const int count = parallel::worker_count(passes * total);
  workers_.resize(std::max<std::size_t>(workers_.size(), count));

  const auto work = [&](int index) {
    TermWorker& own = worker(index);
    own.load(x, passes > 1);
    double before = 0;
    for (const Span& span : spans_) {
      const double flops = flops_of(span);
      if (flops == 0) continue;
      const auto edge = [&](int share) {
        const double part =
            share == count ? 1 : std::clamp((total * share / count - before) / flops, 0.0, 1.0);
        return static_cast<Index>(part * static_cast<double>(span.count));
      };
      const Index first = edge(index);
      const Index points = edge(index + 1) - first;
      const Index capacity = wiring_.terms[span.term].tile_points;
      const Index tiles = (points + capacity - 1) / capacity;
      for (Index i = 0; i < tiles; ++i) {
        const Index from = first + points * i / tiles;
        const Span tile{span.term, span.first + from, first + points * (i + 1) / tiles - from,
                        span.row + from * terms_[span.term].formula.outputs()};
        visit(own, tile, own.evaluate(tile.term, tile.first, static_cast<int>(tile.count)));
      }
      before += flops;
    }
    // Shares are rounded down, so the first worker is the one with time to spare.
    if (index > 0 || gradient == nullptr) return;
    std::fill_n(gradient, size(), 0.0);
    own.add_gradient_to(gradient);
  };
  parallel::for_each_worker("jetpinn::loss", count, std::cref(work));
  return count;
}

void Loss::sum_term(const double* x, int term, double* residuals, double* rows) {
  const int outputs = terms_[term].formula.outputs();
  const Index points = terms_[term].points.size();
  const Index capacity = wiring_.terms[term].tile_points;
  TermWorker& own = worker(0);
  own.load(x, rows != nullptr);
  if (residuals != nullptr) std::fill_n(residuals, outputs, 0.0);
  if (rows != nullptr) std::fill_n(rows, outputs * size(), 0.0);
  for (Index first = 0; first < points; first += capacity) {
    const int count = static_cast<int>(std::min(capacity, points - first));
    const double* tile = own.evaluate(term, first, count);
    for (int i = 0; residuals != nullptr && i < count * outputs; ++i) {
      residuals[i % outputs] += tile[i];
    }
    if (rows != nullptr) own.add_jacobian_to(rows, 0);
  }
}

double Loss::differentiate(const double* x, const double* weights, double* gradient) {
  select_rows(0, rows());
  const auto visit = [&](TermWorker& own, const Span& tile, const double* values) {
    const Index count = tile.count * terms_[tile.term].formula.outputs();
    own.loss += std::inner_product(values, values + count, values, 0.0);
    own.accumulate(weights != nullptr ? weights + tile.row : values, weights != nullptr ? 1 : 2);
  };
  const int count = for_each_tile(x, 3, visit, gradient);
  double loss = workers_[0]->loss;
  for (int index = 1; index < count; ++index) {
    loss += workers_[index]->loss;
    workers_[index]->add_gradient_to(gradient);
  }
  for (const Span& span : spans_) {
    if (!terms_[span.term].summed) continue;
    std::vector<double> sums(terms_[span.term].rows());
    std::vector<double> slopes(sums.size() * size());
    sum_term(x, span.term, sums.data(), slopes.data());
    const double* slope = slopes.data();
    for (std::size_t k = 0; k < sums.size(); ++k) {
      loss += sums[k] * sums[k];
      const double weight = weights != nullptr ? weights[span.row + k] : 2 * sums[k];
      for (Index i = 0; i < size(); ++i) gradient[i] += weight * *slope++;
    }
  }
  return loss;
}

double Loss::evaluate(const double* x, double* gradient) {
  return differentiate(x, nullptr, gradient);
}

void Loss::pull_back(const double* x, const double* weights, double* result) {
  differentiate(x, weights, result);
}

void Loss::residuals(const double* x, double* residuals) {
  select_rows(0, rows());
  for_each_tile(x, 1, [&](TermWorker&, const Span& tile, const double* values) {
    std::copy_n(values, tile.count * terms_[tile.term].formula.outputs(), residuals + tile.row);
  });
  for (const Span& span : spans_) {
    if (terms_[span.term].summed) sum_term(x, span.term, residuals + span.row, nullptr);
  }
}

Index Loss::jacobian(const double* x, Index first, Index capacity, double* rows) {
  select_rows(first, capacity);
  for_each_tile(x, 8, [&](TermWorker& own, const Span& tile, const double*) {
    const Index point_stride = terms_[tile.term].formula.outputs() * size();
    std::fill_n(rows + tile.row * size(), tile.count * point_stride, 0.0);
    own.add_jacobian_to(rows + tile.row * size(), point_stride);
  });
  for (const Span& span : spans_) {
    if (terms_[span.term].summed) sum_term(x, span.term, nullptr, rows + span.row * size());
  }
  const Span& last = spans_.back();
  return last.row + last.count * terms_[last.term].formula.outputs();
}

void Loss::explain_undefined(const double* x) {
  TermWorker& own = worker(0);
  own.load(x, true);
  for (int t = 0; t < static_cast<int>(terms_.size()); ++t) {
    const LossTerm& term = terms_[t];
    for (Index point = 0; point < term.points.size(); ++point) {
      const double* values = own.evaluate(t, point, 1);
      const bool has_value =
          std::isfinite(std::inner_product(values, values + term.formula.outputs(), values, 0.0));
      std::vector<double> rows(term.formula.outputs() * size());
      own.add_jacobian_to(rows.data(), 0);
      if (has_value && std::isfinite(std::accumulate(rows.begin(), rows.end(), 0.0))) continue;
      throw InputError(
          fmt::format("'{}' {} at {}, with the starting values", term.name,
                      has_value ? "has no finite derivative" : "is not a finite number",
                      domain_.describe(term.points[point])));
    }
  }
  throw InputError("the loss overflows with the starting values");
}

std::vector<double> evaluate(const Model& model, const Domain& domain, const Formula& formula,
                             const Points& points) {
  std::vector<LossTerm> terms;
  terms.push_back({"the formula", formula, points});
  Loss loss(model, domain, std::move(terms));
  std::vector<double> values(loss.rows());
  loss.residuals(model.parameters.data(), values.data());
  return values;
}

}  // namespace jetpinn::problem

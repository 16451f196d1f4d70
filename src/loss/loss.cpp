#include "loss/loss.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "loss/device_sweep.hpp"
#include "parallel/ranks.hpp"

namespace jetpinn::loss {

namespace {

Device device_for(network::KernelOptions kernels) {
  const Device asked = parallel::context().placement.device;
  const bool has_choice = has_cuda() && kernels.gradient == GradientMode::adjoint;
  return asked == Device::automatic && !has_choice ? Device::host : asked;
}

}  // namespace

Loss::Loss(const Model& model, const Domain& domain, std::vector<LossTerm> terms,
           network::KernelOptions kernels)
    : parts_{model, domain, std::move(terms), kernels},
      host_(parts_),
      sweep_race_(device_for(kernels)),
      gram_race_(sweep_race_) {}

Loss::~Loss() = default;

DeviceSweep& Loss::device_sweep() {
  if (!device_) device_ = std::make_unique<DeviceSweep>(parts_);
  return *device_;
}

Sweep& Loss::sweep(bool on_device) {
  if (on_device) return device_sweep();
  return host_;
}

void Loss::race_sweeps(const double* x) {
  // Near an optimum the loss's own gradient is all cancellation, so this takes that of the rows'
  // sum.
  const std::vector<double> weights(rows(), 1.0);
  const auto trial = [&](bool on_device) {
    std::vector<double> numbers(size() + 1);
    numbers.back() =
        std::sqrt(sweep(on_device).differentiate(x, spans_, weights.data(), numbers.data()));
    return numbers;
  };
  sweep_race_.run(trial, parts_.kernels.single_precision ? 1e-3 : 1e-9);
}

Index Loss::rows() const {
  Index count = 0;
  for (const LossTerm& term : terms()) count += term.rows();
  return count;
}

Index Loss::boundary(Index row) const {
  Index first = 0;
  for (const LossTerm& term : terms()) {
    if (row < first + term.rows()) return row - (row - first) % term.formula.outputs();
    first += term.rows();
  }
  return row;
}

Index Loss::select_rows(Index first, Index capacity) {
  spans_.clear();
  sums_.clear();
  Index row = 0;
  for (int t = 0; t < static_cast<int>(terms().size()); ++t) {
    const LossTerm& term = terms()[t];
    const Index outputs = term.formula.outputs();
    const Index skipped = std::min(first, term.rows());
    const Index count = std::min(term.rows() - skipped, capacity - row) / outputs;
    if (count > 0 && term.summed) sums_.push_back({t, 0, term.points.size(), row});
    if (count > 0 && !term.summed) spans_.push_back({t, skipped / outputs, count, row});
    row += count * outputs;
    if (skipped + count * outputs < term.rows()) break;
    first -= skipped;
  }
  return row;
}

bool Loss::select_share(const double* x, double passes) {
  select_rows(0, rows());
  const double flops = passes * parts_.flops(spans_);
  const bool shared = parallel::is_shared(flops);
  if (shared) {
    std::vector<Span> own;
    parts_.for_share(spans_, parallel::rank(), parallel::rank_count(),
                     [&](const Span& span) { own.push_back(span); });
    spans_ = std::move(own);
  }
  if (sweep_race_.is_due(flops)) race_sweeps(x);
  return shared;
}

double Loss::differentiate(const double* x, const double* weights, double* gradient) {
  const bool shared = select_share(x, 3);
  double loss = sweep().differentiate(x, spans_, weights, gradient);
  if (shared) {
    std::vector<double> both(size() + 1, loss);
    std::copy_n(gradient, size(), both.begin());
    parallel::sum_over_ranks(both.data(), size() + 1);
    std::copy_n(both.begin(), size(), gradient);
    loss = both.back();
  }
  for (const Span& span : sums_) {
    std::vector<double> sums(parts_.outputs(span));
    std::vector<double> slopes(sums.size() * size());
    host_.sum(x, span, sums.data(), slopes.data());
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
  const bool shared = select_share(x, 1);
  if (shared) std::fill_n(residuals, rows(), 0.0);
  sweep().residuals(x, spans_, residuals);
  if (shared) parallel::sum_over_ranks(residuals, rows());
  for (const Span& span : sums_) host_.sum(x, span, residuals + span.row, nullptr);
}

Index Loss::jacobian(const double* x, Index first, Index capacity, double* rows) {
  const Index count = select_rows(first, capacity);
  sweep().jacobian(x, spans_, rows);
  for (const Span& span : sums_) host_.sum(x, span, nullptr, rows + span.row * size());
  return count;
}

std::shared_ptr<optimize::Gram> Loss::device_gram(const double* x, optimize::Share share,
                                                  Index columns) {
  constexpr Index block_numbers = Index{1} << 27;
  constexpr Index least_rows = 1024;
  const Index block_rows = std::max(block_numbers / size(), least_rows);
  if (gram_.use_count() != 1) gram_ = std::make_shared<device::Gram>();
  gram_->start(columns, size());
  for (Index first = share.first; first < share.last;) {
    const Index count = select_rows(first, std::min(block_rows, share.last - first));
    double* rows = gram_->rows(count);
    device_sweep().resident_jacobian(x, spans_, count, rows);
    for (const Span& span : sums_) {
      std::vector<double> summed(parts_.outputs(span) * size());
      host_.sum(x, span, nullptr, summed.data());
      device::upload(rows + span.row * size(), summed.data(), summed.size() * sizeof(double));
      device::wait();
    }
    gram_->add();
    first += count;
  }
  gram_->finish(share.is_partial);
  return gram_;
}

void Loss::explain_undefined(const double* x) {
  const auto is_finite = [](const std::vector<double>& values) {
    return std::isfinite(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  };
  for (int t = 0; t < static_cast<int>(terms().size()); ++t) {
    const LossTerm& term = terms()[t];
    std::vector<double> values(term.formula.outputs());
    std::vector<double> rows(values.size() * size());
    for (Index point = 0; point < term.points.size(); ++point) {
      host_.sum(x, {t, point, 1}, values.data(), rows.data());
      if (is_finite(values) && is_finite(rows)) continue;
      throw InputError(
          fmt::format("'{}' {} at {}, with the starting values", term.name,
                      is_finite(values) ? "has no finite derivative" : "is not a finite number",
                      parts_.domain.describe(term.points[point])));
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

}  // namespace jetpinn::loss

#include "loss/device_sweep.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "parallel/workers.hpp"

namespace jetpinn::loss {

struct DeviceSweep::Place {
  const std::vector<device::Pass::Exchange>& exchanges;
  Index first;

  [[nodiscard]] const double* jets(const Wiring::Use& use) const {
    return exchanges[use.source].jets + first * use.elements_per_point;
  }
  void scatter(const TermRows& rows, int set) const {
    for (const Wiring::Use& use : rows.uses()) {
      const device::Pass::Exchange& exchange = exchanges[use.source];
      rows.scatter(use,
                   exchange.adjoints + set * exchange.set_stride + first * use.elements_per_point);
    }
  }
};

DeviceSweep::DeviceSweep(const LossParts& parts)
    : parts_(parts), workers_(parallel::worker_count(HUGE_VAL), TermRows(parts)) {
  for (const Wiring::Source& source : parts.wiring.sources) {
    passes_.push_back(device::Pass::create(parts.model.networks[source.network], source.plans,
                                           parts.domain.dimension(),
                                           parts.kernels.single_precision));
  }
}

std::vector<DeviceSweep::Batch> DeviceSweep::batches_of(const std::vector<Span>& spans) const {
  constexpr double most_bytes = 1.2e9;
  // From about so many rows on, the formulas take longer than a second batch's launches.
  constexpr Index rows_to_overlap = 30'000;
  double bytes = 0;
  Index rows = 0;
  for (const Span& span : spans) {
    rows += parts_.rows(span);
    for (const Wiring::Use& use : parts_.wiring.terms[span.term].uses) {
      bytes += static_cast<double>(span.count) * passes_[use.source]->bytes_per_point(use.plan);
    }
  }
  const int count =
      std::max(static_cast<int>(bytes / most_bytes) + 1, rows < rows_to_overlap ? 1 : 2);
  std::vector<Batch> batches(count);
  for (int k = 0; k < count; ++k) {
    parts_.for_share(spans, k, count, [&](const Span& span) { batches[k].push_back(span); });
  }
  return batches;
}

void DeviceSweep::send(int slot, const Batch& batch, bool for_jacobian) {
  auto& exchanges = exchanges_[slot];
  exchanges.resize(batch.size(), std::vector<device::Pass::Exchange>(passes_.size()));
  for (int source = 0; source < static_cast<int>(passes_.size()); ++source) {
    std::vector<device::Pass::Segment> segments;
    std::vector<std::size_t> readers;
    for (std::size_t s = 0; s < batch.size(); ++s) {
      const Span& span = batch[s];
      for (const Wiring::Use& use : parts_.wiring.terms[span.term].uses) {
        if (use.source != source) continue;
        segments.push_back(
            {use.plan, static_cast<int>(span.count), parts_.outputs(span), span.row});
        readers.push_back(s);
      }
    }
    const auto& opened = passes_[source]->open(slot, segments, for_jacobian);
    for (std::size_t i = 0; i < readers.size(); ++i) {
      const Span& span = batch[readers[i]];
      exchanges[readers[i]][source] = opened[i];
      parts_.wiring.sources[source].place(parts_.terms[span.term].points[span.first], span.count,
                                          parts_.domain.dimension(), opened[i].points);
    }
    passes_[source]->forward(slot);
  }
}

template <class Visit>
void DeviceSweep::evaluate_formulas(int slot, const Batch& batch, Visit visit) {
  // Roughly what a formula costs for each of its partials.
  constexpr double flops_per_partial = 400;
  double partials = 0;
  for (const Span& span : batch) {
    partials +=
        static_cast<double>((parts_.terms[span.term].formula.inputs() + 2) * parts_.rows(span));
  }
  const int workers = parallel::worker_count(flops_per_partial * partials);
  const auto work = [&](int worker) {
    TermRows& rows = workers_[worker];
    for (std::size_t s = 0; s < batch.size(); ++s) {
      const Span& span = batch[s];
      const Span share =
          parts_.part(span, span.count * worker / workers, span.count * (worker + 1) / workers);
      parts_.for_each_part(
          share, parts_.wiring.terms[span.term].tile_points, [&](const Span& tile) {
            const Place place{exchanges_[slot][s], tile.first - span.first};
            visit(rows, tile, rows.evaluate(tile, [&](const auto& use) { return place.jets(use); }),
                  place);
          });
    }
  };
  parallel::for_each_worker("jetpinn::formulas", workers, std::cref(work));
}

template <class Visit, class Finish>
void DeviceSweep::stream(const double* x, const std::vector<Span>& spans, bool for_jacobian,
                         Visit visit, Finish finish) {
  const std::vector<Batch> batches = batches_of(spans);
  const auto count = static_cast<int>(batches.size());
  const auto finish_all = [&](int k) {
    for (const auto& pass : passes_) finish(*pass, k % 2);
  };
  try {
    for (const auto& pass : passes_) pass->load(x);
    send(0, batches[0], for_jacobian);
    for (TermRows& worker : workers_) worker.load(x);
    for (int k = 0; k < count; ++k) {
      device::wait();
      if (k > 0) finish_all(k - 1);
      if (k + 1 < count) send((k + 1) % 2, batches[k + 1], for_jacobian);
      evaluate_formulas(k % 2, batches[k], visit);
    }
    finish_all(count - 1);
  } catch (...) {
    // The next evaluation needs an empty queue.
    device::wait();
    throw;
  }
}

void DeviceSweep::residuals(const double* x, const std::vector<Span>& spans, double* residuals) {
  stream(
      x, spans, false,
      [&](TermRows&, const Span& tile, const double* values, const Place&) {
        std::copy_n(values, parts_.rows(tile), residuals + tile.row);
      },
      [](device::Pass&, int) {});
}

double DeviceSweep::differentiate(const double* x, const std::vector<Span>& spans,
                                  const double* weights, double* gradient) {
  stream(
      x, spans, false,
      [&](TermRows& rows, const Span&, const double*, const Place& place) {
        rows.weigh(weights);
        place.scatter(rows, 0);
      },
      [](device::Pass& pass, int slot) { pass.backward(slot); });
  for (const auto& pass : passes_) pass->send_gradient();
  std::fill_n(gradient, parts_.size(), 0.0);
  double loss = 0;
  for (const TermRows& worker : workers_) {
    loss += worker.loss;
    worker.add_gradient_to(gradient);
  }
  device::wait();
  for (const auto& pass : passes_) pass->add_gradient_to(gradient);
  return loss;
}

void DeviceSweep::resident_jacobian(const double* x, const std::vector<Span>& spans, Index count,
                                    double* rows) {
  const Index size = parts_.size();
  const Index unknowns = size - parts_.model.weight_count();
  device::clear(rows, count * size * sizeof(double));
  double* slopes = unknown_slopes_.reserve(count * unknowns);
  std::fill_n(slopes, count * unknowns, 0.0);
  stream(
      x, spans, true,
      [&](TermRows& own, const Span& tile, const double*, const Place& place) {
        for (int k = 0; k < parts_.outputs(tile); ++k) {
          own.pick(k, slopes + (tile.row + k) * unknowns, parts_.outputs(tile) * unknowns);
          place.scatter(own, k);
        }
      },
      [&](device::Pass& pass, int slot) { pass.backward_by_point(slot, rows, size); });
  device::copy_block(rows + size - unknowns, size, slopes, unknowns, count, unknowns);
  device::wait();
}

void DeviceSweep::jacobian(const double* x, const std::vector<Span>& spans, double* rows) {
  if (spans.empty()) return;
  const Index count = spans.back().row + parts_.rows(spans.back());
  resident_jacobian(x, spans, count, rows_.reserve(count * parts_.size()));
  device::download(rows, rows_.data(), count * parts_.size() * sizeof(double));
  device::wait();
}

}  // namespace jetpinn::loss

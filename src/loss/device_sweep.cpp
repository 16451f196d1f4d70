#include "loss/device_sweep.hpp"

#include <algorithm>
#include <cmath>

#include "parallel/workers.hpp"

namespace jetpinn::loss {

struct DeviceSweep::Place {
  const std::vector<device::Pass::Exchange>& exchanges;
  Index first;
  Index batch_points;

  [[nodiscard]] const double* jets(const Wiring::Use& use) const {
    return exchanges[use.source].jets + first * use.elements_per_point;
  }
  void scatter(const TermRows& rows, int set) const {
    for (const Wiring::Use& use : rows.uses()) {
      rows.scatter(use, exchanges[use.source].adjoints +
                            (set * batch_points + first) * use.elements_per_point);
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
  for (auto& slot : exchanges_) slot.resize(passes_.size());
}

void DeviceSweep::send(int slot, const Span& batch, bool for_rows) {
  for (const Wiring::Use& use : parts_.wiring.terms[batch.term].uses) {
    device::Pass& pass = *passes_[use.source];
    device::Pass::Exchange& exchange = exchanges_[slot][use.source];
    exchange = pass.open(slot, use.plan, static_cast<int>(batch.count),
                         for_rows ? parts_.outputs(batch) : 1);
    parts_.wiring.sources[use.source].place(parts_.terms[batch.term].points[batch.first],
                                            batch.count, parts_.domain.dimension(),
                                            exchange.points);
    pass.forward(slot);
  }
}

template <class Visit, class Finish>
void DeviceSweep::stream(const double* x, const std::vector<Span>& spans, bool for_rows,
                         Visit visit, Finish finish) {
  // Roughly what a formula costs for each of its partials.
  constexpr double flops_per_partial = 400;
  std::vector<Span> batches;
  for (const Span& span : spans) {
    Index capacity = span.count;
    for (const Wiring::Use& use : parts_.wiring.terms[span.term].uses) {
      capacity = std::min<Index>(capacity, passes_[use.source]->capacity(use.plan));
    }
    parts_.for_each_part(span, capacity, [&](const Span& batch) { batches.push_back(batch); });
  }
  for (TermRows& worker : workers_) worker.load(x);
  for (const auto& pass : passes_) pass->load(x, for_rows);

  const auto count = static_cast<int>(batches.size());
  for (int k = -1; k <= count; ++k) {
    if (k >= 0) device::wait();
    if (k > 0) finish((k - 1) % 2, batches[k - 1]);
    if (k + 1 < count) send((k + 1) % 2, batches[k + 1], for_rows);
    if (k < 0 || k == count) continue;
    const Span& batch = batches[k];
    const int partials = parts_.terms[batch.term].formula.inputs() + 2;
    const int workers = parallel::worker_count(flops_per_partial * partials *
                                               static_cast<double>(parts_.rows(batch)));
    const auto work = [&](int worker) {
      const Span share =
          parts_.part(batch, batch.count * worker / workers, batch.count * (worker + 1) / workers);
      parts_.for_each_part(
          share, parts_.wiring.terms[batch.term].tile_points, [&](const Span& tile) {
            const Place place{exchanges_[k % 2], tile.first - batch.first, batch.count};
            TermRows& rows = workers_[worker];
            visit(rows, tile, rows.evaluate(tile, [&](const auto& use) { return place.jets(use); }),
                  place);
          });
    };
    try {
      parallel::for_each_worker("jetpinn::formulas", workers, work);
    } catch (...) {
      // Nothing of this evaluation may stay queued, or summed for the next one.
      for (const auto& pass : passes_) pass->drain_gradient(gradient_.reserve(parts_.size()));
      device::wait();
      throw;
    }
  }
  device::wait();
}

void DeviceSweep::residuals(const double* x, const std::vector<Span>& spans, double* residuals) {
  stream(
      x, spans, false,
      [&](TermRows&, const Span& tile, const double* values, const Place&) {
        std::copy_n(values, parts_.rows(tile), residuals + tile.row);
      },
      [](int, const Span&) {});
}

double DeviceSweep::differentiate(const double* x, const std::vector<Span>& spans,
                                  const double* weights, double* gradient) {
  stream(
      x, spans, false,
      [&](TermRows& rows, const Span&, const double*, const Place& place) {
        rows.weigh(weights);
        place.scatter(rows, 0);
      },
      [&](int slot, const Span& batch) {
        for (const Wiring::Use& use : parts_.wiring.terms[batch.term].uses) {
          passes_[use.source]->backward(slot);
        }
      });
  std::fill_n(gradient_.reserve(parts_.size()), parts_.size(), 0.0);
  for (const auto& pass : passes_) pass->drain_gradient(gradient_.data());
  device::wait();
  std::copy_n(gradient_.data(), parts_.size(), gradient);
  double loss = 0;
  for (const TermRows& worker : workers_) {
    loss += worker.loss;
    worker.add_gradient_to(gradient);
  }
  return loss;
}

double* DeviceSweep::resident_jacobian(const double* x, const std::vector<Span>& spans,
                                       Index count) {
  const Index size = parts_.size();
  const Index unknowns = size - parts_.model.weight_count();
  double* jacobian = rows_.reserve(count * size);
  device::clear(jacobian, count * size * sizeof(double));
  double* slopes = unknown_slopes_.reserve(count * unknowns);
  std::fill_n(slopes, count * unknowns, 0.0);
  stream(
      x, spans, true,
      [&](TermRows& rows, const Span& tile, const double*, const Place& place) {
        for (int k = 0; k < parts_.outputs(tile); ++k) {
          rows.pick(k, slopes + (tile.row + k) * unknowns, parts_.outputs(tile) * unknowns);
          place.scatter(rows, k);
        }
      },
      [&](int slot, const Span& batch) {
        for (const Wiring::Use& use : parts_.wiring.terms[batch.term].uses) {
          for (int k = 0; k < parts_.outputs(batch); ++k) {
            passes_[use.source]->backward_by_point(slot, k, jacobian + (batch.row + k) * size,
                                                   parts_.outputs(batch) * size);
          }
        }
      });
  device::copy_block(jacobian + size - unknowns, size, slopes, unknowns, count, unknowns);
  device::wait();
  return jacobian;
}

void DeviceSweep::jacobian(const double* x, const std::vector<Span>& spans, double* rows) {
  if (spans.empty()) return;
  const Index count = spans.back().row + parts_.rows(spans.back());
  device::download(rows, resident_jacobian(x, spans, count),
                   count * parts_.size() * sizeof(double));
  device::wait();
}

}  // namespace jetpinn::loss

#include "loss/host_sweep.hpp"

#include <algorithm>
#include <functional>

#include "loss/term_rows.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::loss {

class HostSweep::Worker {
 public:
  explicit Worker(const LossParts& parts) : parts_(parts), rows_(parts) {
    for (const Wiring::Source& source : parts.wiring.sources) {
      passes_.push_back(network::TilePass::create(parts.model.networks[source.network],
                                                  source.plans, parts.kernels));
    }
    for (const Wiring::Term& term : parts.wiring.terms) {
      const std::size_t points = term.tile_points;
      points_.resize(std::max(points_.size(), points * max_coordinates));
      for (const Wiring::Use& use : term.uses) {
        jets_.resize(std::max(jets_.size(), points * use.elements_per_point));
      }
    }
  }

  void load(const double* x, bool differentiate) {
    for (const auto& pass : passes_) pass->load(x, differentiate);
    rows_.load(x);
  }

  /// Calls `visit(tile, rows)`.
  template <class Visit>
  void for_each_tile(const Span& span, Visit visit) {
    const int dimension = parts_.domain.dimension();
    parts_.for_each_part(span, parts_.wiring.terms[span.term].tile_points, [&](const Span& tile) {
      visit(tile, rows_.evaluate(tile, [&](const Wiring::Use& use) {
        parts_.wiring.sources[use.source].place(parts_.terms[tile.term].points[tile.first],
                                                tile.count, dimension, points_.data());
        passes_[use.source]->forward(use.plan, points_.data(), static_cast<int>(tile.count),
                                     dimension, jets_.data());
        return jets_.data();
      }));
    });
  }

  void accumulate(const double* weights) {
    rows_.weigh(weights);
    for (const Wiring::Use& use : rows_.uses()) {
      rows_.scatter(use, jets_.data());
      passes_[use.source]->backward(jets_.data());
    }
  }

  void add_jacobian_to(const Span& tile, double* rows, Index point_stride) {
    for (int k = 0; k < parts_.outputs(tile); ++k, rows += parts_.size()) {
      rows_.pick(k, rows + parts_.model.weight_count(), point_stride);
      for (const Wiring::Use& use : rows_.uses()) {
        rows_.scatter(use, jets_.data());
        passes_[use.source]->backward_by_point(jets_.data(), rows, point_stride);
      }
    }
  }

  void add_gradient_to(double* gradient) const {
    for (const auto& pass : passes_) pass->add_gradient_to(gradient);
    rows_.add_gradient_to(gradient);
  }

  [[nodiscard]] double loss() const { return rows_.loss; }

 private:
  const LossParts& parts_;
  TermRows rows_;
  std::vector<std::unique_ptr<network::TilePass>> passes_;
  std::vector<double> points_, jets_;
};

HostSweep::HostSweep(const LossParts& parts) : parts_(parts), workers_(1) {}

HostSweep::~HostSweep() = default;

HostSweep::Worker& HostSweep::worker(int index) {
  // Made by the thread that uses it, so that its memory is near that thread.
  auto& slot = workers_[index];
  if (!slot) slot = std::make_unique<Worker>(parts_);
  return *slot;
}

template <class Visit>
int HostSweep::for_each_tile(const double* x, const std::vector<Span>& spans, double passes,
                             Visit visit, double* gradient) {
  const int count = parallel::worker_count(passes * parts_.flops(spans));
  workers_.resize(std::max<std::size_t>(workers_.size(), count));
  const auto work = [&](int index) {
    Worker& own = worker(index);
    own.load(x, passes > 1);
    parts_.for_share(spans, index, count, [&](const Span& share) {
      own.for_each_tile(share,
                        [&](const Span& tile, const double* rows) { visit(own, tile, rows); });
    });
    // Shares are rounded down, so the first worker is the one with time to spare.
    if (index > 0 || gradient == nullptr) return;
    std::fill_n(gradient, parts_.size(), 0.0);
    own.add_gradient_to(gradient);
  };
  parallel::for_each_worker("jetpinn::loss", count, std::cref(work));
  return count;
}

void HostSweep::residuals(const double* x, const std::vector<Span>& spans, double* residuals) {
  for_each_tile(x, spans, 1, [&](Worker&, const Span& tile, const double* rows) {
    std::copy_n(rows, parts_.rows(tile), residuals + tile.row);
  });
}

double HostSweep::differentiate(const double* x, const std::vector<Span>& spans,
                                const double* weights, double* gradient) {
  const int count = for_each_tile(
      x, spans, 3, [&](Worker& own, const Span&, const double*) { own.accumulate(weights); },
      gradient);
  double loss = workers_[0]->loss();
  for (int index = 1; index < count; ++index) {
    loss += workers_[index]->loss();
    workers_[index]->add_gradient_to(gradient);
  }
  return loss;
}

void HostSweep::jacobian(const double* x, const std::vector<Span>& spans, double* rows) {
  const Index size = parts_.size();
  for_each_tile(x, spans, 8, [&](Worker& own, const Span& tile, const double*) {
    std::fill_n(rows + tile.row * size, parts_.rows(tile) * size, 0.0);
    own.add_jacobian_to(tile, rows + tile.row * size, parts_.outputs(tile) * size);
  });
}

void HostSweep::sum(const double* x, const Span& span, double* sums, double* rows) {
  const int outputs = parts_.outputs(span);
  Worker& own = worker(0);
  own.load(x, rows != nullptr);
  if (sums != nullptr) std::fill_n(sums, outputs, 0.0);
  if (rows != nullptr) std::fill_n(rows, outputs * parts_.size(), 0.0);
  own.for_each_tile(span, [&](const Span& tile, const double* values) {
    for (Index i = 0; sums != nullptr && i < parts_.rows(tile); ++i) sums[i % outputs] += values[i];
    if (rows != nullptr) own.add_jacobian_to(tile, rows, 0);
  });
}

}  // namespace jetpinn::loss

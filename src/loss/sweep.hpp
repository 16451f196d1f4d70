#pragma once

#include <algorithm>
#include <vector>

#include "loss/wiring.hpp"
#include "optimize/objective.hpp"

namespace jetpinn::loss {

/// Consecutive points of one term, whose rows start at `row`.
struct Span {
  int term = 0;
  Index first = 0;
  Index count = 0;
  Index row = 0;
};

/// What a loss is made of.
struct LossParts {
  const Model& model;
  const Domain& domain;
  std::vector<LossTerm> terms;
  network::KernelOptions kernels;
  Wiring wiring{model, terms};

  [[nodiscard]] Index size() const { return static_cast<Index>(model.parameters.size()); }
  [[nodiscard]] int outputs(const Span& span) const { return terms[span.term].formula.outputs(); }
  [[nodiscard]] Index rows(const Span& span) const { return span.count * outputs(span); }

  /// Of one forward pass.
  [[nodiscard]] double flops(const Span& span) const {
    return static_cast<double>(span.count) * wiring.terms[span.term].flops_per_point;
  }
  [[nodiscard]] double flops(const std::vector<Span>& spans) const {
    double total = 0;
    for (const Span& span : spans) total += flops(span);
    return total;
  }

  /// The span's points from `from` up to `to`.
  [[nodiscard]] Span part(const Span& span, Index from, Index to) const {
    return {span.term, span.first + from, to - from, span.row + from * outputs(span)};
  }

  /// Visits nearly equal parts of at most `capacity` points.
  template <class Visit>
  void for_each_part(const Span& span, Index capacity, Visit visit) const {
    const Index parts = (span.count + capacity - 1) / capacity;
    for (Index i = 0; i < parts; ++i) {
      visit(part(span, span.count * i / parts, span.count * (i + 1) / parts));
    }
  }

  /// Visits the spans that make up one of `shares` equal shares of the work.
  template <class Visit>
  void for_share(const std::vector<Span>& spans, int share, int shares, Visit visit) const {
    const double total = flops(spans);
    double before = 0;
    for (const Span& span : spans) {
      const auto edge = [&](int index) {
        const double reached =
            std::clamp((total * index / shares - before) / flops(span), 0.0, 1.0);
        return index == shares ? span.count
                               : static_cast<Index>(reached * static_cast<double>(span.count));
      };
      if (edge(share + 1) > edge(share)) visit(part(span, edge(share), edge(share + 1)));
      before += flops(span);
    }
  }
};

/// Takes spans of points through the networks and formulas, on the host or on a device. Buffers of
/// rows are indexed by `Span::row`.
class Sweep {
 public:
  virtual ~Sweep() = default;

  virtual void residuals(const double* x, const std::vector<Span>& spans, double* residuals) = 0;
  /// Overwrites the gradient with that of Σ weights·rows or, without weights, of the rows' sum of
  /// squares, which it returns.
  virtual double differentiate(const double* x, const std::vector<Span>& spans,
                               const double* weights, double* gradient) = 0;
  virtual void jacobian(const double* x, const std::vector<Span>& spans, double* rows) = 0;
};

}  // namespace jetpinn::loss

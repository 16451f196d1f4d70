#pragma once

#include <memory>
#include <vector>

#include "loss/sweep.hpp"

namespace jetpinn::loss {

/// Each call is one parallel launch, in which a tile goes forward, through its formula and back
/// while it is in cache. Workers get fixed shares, and their sums are added in a fixed order.
class HostSweep final : public Sweep {
 public:
  explicit HostSweep(const LossParts& parts);
  ~HostSweep() override;

  void residuals(const double* x, const std::vector<Span>& spans, double* residuals) override;
  double differentiate(const double* x, const std::vector<Span>& spans, const double* weights,
                       double* gradient) override;
  void jacobian(const double* x, const std::vector<Span>& spans, double* rows) override;

  /// Each output's sum over the span's points, and its Jacobian row. Either may be null.
  void sum(const double* x, const Span& span, double* sums, double* rows);

 private:
  class Worker;

  /// Calls `visit(worker, tile, rows)` for each tile. `passes` is the work in forward passes. The
  /// first worker's gradient overwrites `gradient`. Returns how many workers took part.
  template <class Visit>
  int for_each_tile(const double* x, const std::vector<Span>& spans, double passes, Visit visit,
                    double* gradient = nullptr);
  Worker& worker(int index);

  const LossParts& parts_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace jetpinn::loss

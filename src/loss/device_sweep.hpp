#pragma once

#include <array>
#include <memory>
#include <vector>

#include "device/pass.hpp"
#include "loss/term_rows.hpp"

namespace jetpinn::loss {

/// The networks run on the device and the formulas on the host, since a formula may be any C++
/// code. While the host has one batch, the device takes the last one back and the next forward.
class DeviceSweep final : public Sweep {
 public:
  explicit DeviceSweep(const LossParts& parts);

  void residuals(const double* x, const std::vector<Span>& spans, double* residuals) override;
  double differentiate(const double* x, const std::vector<Span>& spans, const double* weights,
                       double* gradient) override;
  void jacobian(const double* x, const std::vector<Span>& spans, double* rows) override;

  /// Leaves `count` Jacobian rows in the device's memory. Those that no span holds are zero.
  void resident_jacobian(const double* x, const std::vector<Span>& spans, Index count,
                         double* rows);

 private:
  /// A tile's place in the pinned buffers.
  struct Place;
  /// Spans of any terms, which take one launch for each network.
  using Batch = std::vector<Span>;

  [[nodiscard]] std::vector<Batch> batches_of(const std::vector<Span>& spans) const;
  void send(int slot, const Batch& batch, bool for_jacobian);
  /// Calls `visit(rows, tile, values, place)` on the host's threads for each tile.
  template <class Visit>
  void evaluate_formulas(int slot, const Batch& batch, Visit visit);
  /// The same for all spans, and `finish(pass, slot)` for each batch. The caller waits for those.
  template <class Visit, class Finish>
  void stream(const double* x, const std::vector<Span>& spans, bool for_jacobian, Visit visit,
              Finish finish);

  const LossParts& parts_;
  std::vector<std::unique_ptr<device::Pass>> passes_;
  /// For each slot, span of its batch and source.
  std::array<std::vector<std::vector<device::Pass::Exchange>>, 2> exchanges_;
  std::vector<TermRows> workers_;
  device::Pinned<double> unknown_slopes_;
  device::Buffer<double> rows_;
};

}  // namespace jetpinn::loss

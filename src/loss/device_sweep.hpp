#pragma once

#include <array>
#include <memory>
#include <vector>

#include "device/pass.hpp"
#include "loss/term_rows.hpp"

namespace jetpinn::loss {

/// The networks run on the device and the formulas on the host, since ceres::Jet has no device
/// markers. While the host has one batch, the device takes the last one back and the next forward.
class DeviceSweep final : public Sweep {
 public:
  explicit DeviceSweep(const LossParts& parts);

  void residuals(const double* x, const std::vector<Span>& spans, double* residuals) override;
  double differentiate(const double* x, const std::vector<Span>& spans, const double* weights,
                       double* gradient) override;
  void jacobian(const double* x, const std::vector<Span>& spans, double* rows) override;

  /// Leaves `count` Jacobian rows in the device's memory. Those that no span holds are zero.
  double* resident_jacobian(const double* x, const std::vector<Span>& spans, Index count);

 private:
  /// A tile's place in the pinned buffers.
  struct Place;

  /// Calls `visit(rows, tile, values, place)` on the host's threads for each tile, and then
  /// `finish(slot, batch)` for each batch. Both are done on return.
  template <class Visit, class Finish>
  void stream(const double* x, const std::vector<Span>& spans, bool for_rows, Visit visit,
              Finish finish);
  void send(int slot, const Span& batch, bool for_rows);

  const LossParts& parts_;
  std::vector<std::unique_ptr<device::Pass>> passes_;
  /// For each slot and source.
  std::array<std::vector<device::Pass::Exchange>, 2> exchanges_;
  std::vector<TermRows> workers_;
  device::Pinned<double> gradient_, unknown_slopes_;
  device::Buffer<double> rows_;
};

}  // namespace jetpinn::loss

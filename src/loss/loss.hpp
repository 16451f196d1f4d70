#pragma once

#include <memory>
#include <vector>

#include "device/gram.hpp"
#include "loss/host_sweep.hpp"
#include "optimize/objective.hpp"

namespace jetpinn::loss {

class DeviceSweep;

/// The sum of squares of some terms' rows, as a function of a model's parameters. The context in
/// which it is made decides its device, and that in which it is evaluated its ranks.
class Loss final : public optimize::LeastSquares {
 public:
  /// Keeps references to the model and the domain.
  Loss(const Model& model, const Domain& domain, std::vector<LossTerm> terms,
       network::KernelOptions kernels = {});
  ~Loss() override;
  Loss(const Loss&) = delete;
  Loss& operator=(const Loss&) = delete;

  [[nodiscard]] Index size() const override { return parts_.size(); }
  [[nodiscard]] Index rows() const override;
  double evaluate(const double* x, double* gradient) override;
  void residuals(const double* x, double* residuals) override;
  void pull_back(const double* x, const double* weights, double* result) override;
  Index jacobian(const double* x, Index first, Index capacity, double* rows) override;
  [[nodiscard]] Index boundary(Index row) const override;
  parallel::Race* gram_race() override { return &gram_race_; }
  std::shared_ptr<optimize::Gram> device_gram(const double* x, optimize::Share share,
                                              Index columns) override;

  [[nodiscard]] const std::vector<LossTerm>& terms() const { return parts_.terms; }
  void replace_points(int term, Points points) { parts_.terms[term].points = std::move(points); }
  /// Throws an `InputError` that names a term and a point where a row or its gradient is not
  /// finite.
  [[noreturn]] void explain_undefined(const double* x);

 private:
  /// Selects whole points from row `first` on, and returns how many rows they have.
  Index select_rows(Index first, Index capacity);
  /// Selects this rank's share of all rows, and where to evaluate them. False if that is
  /// everything.
  bool select_share(const double* x, double passes);
  double differentiate(const double* x, const double* weights, double* gradient);
  void race_sweeps(const double* x);
  DeviceSweep& device_sweep();
  Sweep& sweep(bool on_device);
  Sweep& sweep() { return sweep(sweep_race_.on_device()); }

  LossParts parts_;
  HostSweep host_;
  std::unique_ptr<DeviceSweep> device_;
  std::shared_ptr<device::Gram> gram_;
  parallel::Race sweep_race_, gram_race_;
  /// The selected points, and apart from them the summed terms, which every rank does on its host.
  std::vector<Span> spans_, sums_;
};

/// The formula's outputs at the points, one point after another.
std::vector<double> evaluate(const Model& model, const Domain& domain, const Formula& formula,
                             const Points& points);

}  // namespace jetpinn::loss

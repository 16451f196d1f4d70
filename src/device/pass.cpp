#include "device/pass.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "device/blas.hpp"
#include "device/kernels.hpp"
#include "network/flatten.hpp"

namespace jetpinn::device {
namespace {

using network::Level;

/// Wider layers go to the BLAS.
constexpr int widest_fused = 64;

template <class Real>
class TypedPass final : public Pass {
 public:
  TypedPass(const network::Network& network, const std::vector<jets::Plan>& plans, int dimension)
      : begin_(network.begin()),
        size_(network.end() - network.begin()),
        fused_(network.widest() <= widest_fused),
        levels_(network::levels_of(network)) {
    const network::Upload to_device = [&](const void* bytes, std::size_t size) {
      void* table = tables_.emplace_back(allocate(Memory::device, size)).get();
      upload(table, bytes, size);
      wait();
      return table;
    };
    for (const jets::Plan& plan : plans) {
      networks_.push_back(network::flatten(
          network, plan, to_device(&plan.rule(), sizeof(jets::Rule)), dimension, to_device));
    }
    staged_.reserve(2 * size_);
    weights_.reserve(2 * size_);
  }

  [[nodiscard]] int capacity(int plan) const override {
    // Enough rows to fill a large GPU, and few enough for 10,000 points to make several batches.
    constexpr Index most_rows = 16384;
    constexpr Index most_numbers = Index{1} << 25;
    const network::FlatNetwork& network = networks_[plan];
    const Index rows = std::min(most_rows, most_numbers / ((network.depth + 1) * network.stride));
    return std::max(static_cast<int>(rows / network.channels), 1);
  }

  void load(const double* parameters, bool for_rows) override {
    Real* plain = staged_.data();
    std::copy_n(parameters + begin_, size_, plain);
    const bool transposed_too = fused_ || for_rows;
    for (std::size_t l = 2; transposed_too && l < levels_.size(); ++l) {
      const Index columns = levels_[l - 1].columns;
      const Index neurons = levels_[l].neurons;
      Real* weights = plain + levels_[l].weights;
      for (Index j = 0; j < neurons; ++j) {
        for (Index i = 0; i < columns; ++i)
          weights[size_ + j * columns + i] = weights[i * neurons + j];
      }
    }
    upload(weights_.data(), plain, (transposed_too ? 2 : 1) * size_ * sizeof(Real));
  }

  Exchange open(int index, int plan, int count, int adjoint_sets) override {
    Slot& slot = slots_[index];
    Batch<Real>& batch = slot.batch;
    batch = {networks_[plan], count, weights_.data(), weights_.data() + size_};
    batch.points = slot.points.reserve(Index{count} * batch.network.dimension);
    batch.jets = slot.jets.reserve(jet_count(batch));
    batch.adjoints = slot.adjoints.reserve(adjoint_sets * jet_count(batch));
    batch.values = slot.values.reserve(batch.at(0, batch.network.depth));
    batch.slopes = slot.slopes.reserve(batch.at(0, batch.network.depth + 1));
    return {slot.points.data(), slot.jets.data(), slot.adjoints.data()};
  }

  void forward(int slot) override {
    const Batch<Real>& batch = slots_[slot].batch;
    if (fused_) {
      Kernels<Real>::forward(batch);
      return;
    }
    const int stride = batch.network.stride;
    for (int l = 0; l <= batch.network.depth; ++l) {
      const Level& level = levels_[l];
      if (l > 0) {
        multiply<Real>(level.neurons, rows(batch), levels_[l - 1].columns,
                       {batch.weights + level.weights, level.neurons},
                       {batch.values + batch.at(0, l - 1), stride}, false,
                       batch.slopes + batch.at(0, l), stride);
      }
      Kernels<Real>::activate(batch, l, level.columns);
    }
  }

  void backward(int slot) override {
    const Batch<Real>& batch = slots_[slot].batch;
    if (!fused_) {
      backward_by_level(batch);
      return;
    }
    // Sized for any batch, since growing would lose the sums.
    int most_teams = 0;
    for (int plan = 0; plan < static_cast<int>(networks_.size()); ++plan) {
      most_teams = std::max(most_teams, teams(networks_[plan], capacity(plan)));
    }
    teams_used_ = std::max(teams_used_, teams(batch.network, batch.count));
    Kernels<Real>::backward(batch, {team_gradients_.reserve(most_teams * size_), size_, false});
  }

  void drain_gradient(double* gradient) override {
    if (teams_used_ > 0) {
      drain(team_gradients_.data(), std::exchange(teams_used_, 0), size_, gradient + begin_);
    }
    if (gradient_.data() != nullptr) drain(gradient_.data(), 1, size_, gradient + begin_);
  }

  void backward_by_point(int slot, int adjoint_set, double* rows, Index stride) override {
    Batch<Real> batch = slots_[slot].batch;
    batch.adjoints += adjoint_set * jet_count(batch);
    Kernels<Real>::backward(batch, {rows + begin_, stride, true});
  }

 private:
  struct Slot {
    Batch<Real> batch;
    Pinned<double> points, jets, adjoints;
    Buffer<Real> values, slopes;
  };

  static int rows(const Batch<Real>& batch) { return batch.count * batch.network.channels; }
  static int teams(const network::FlatNetwork& network, int points) {
    return (points - 1) / Kernels<Real>::team_points(network) + 1;
  }
  [[nodiscard]] Index jet_count(const Batch<Real>& batch) const {
    return Index{rows(batch)} * levels_.back().neurons;
  }

  void backward_by_level(const Batch<Real>& batch) {
    const int stride = batch.network.stride;
    Real* gradient = gradient_.reserve(size_);
    Real* adjoints = adjoints_.reserve(batch.at(0, 2));
    Real* earlier = adjoints + batch.at(0, 1);
    for (int l = batch.network.depth; l > 0; --l, std::swap(adjoints, earlier)) {
      const Level& level = levels_[l];
      Kernels<Real>::pull_back(batch, l, level.neurons, adjoints);
      multiply<Real>(level.neurons, levels_[l - 1].columns, rows(batch), {adjoints, stride},
                     {batch.values + batch.at(0, l - 1), stride, true}, true,
                     gradient + level.weights, level.neurons);
      if (l == 1) break;
      multiply<Real>(levels_[l - 1].neurons, rows(batch), level.neurons,
                     {batch.weights + level.weights, level.neurons, true}, {adjoints, stride},
                     false, earlier, stride);
    }
  }

  Index begin_;
  Index size_;
  bool fused_;
  std::vector<Level> levels_;
  std::vector<std::shared_ptr<void>> tables_;
  std::vector<network::FlatNetwork> networks_;
  Pinned<Real> staged_;
  Buffer<Real> weights_, gradient_, adjoints_;
  Buffer<double> team_gradients_;
  int teams_used_ = 0;
  std::array<Slot, 2> slots_;
};

}  // namespace

std::unique_ptr<Pass> Pass::create(const network::Network& network,
                                   const std::vector<jets::Plan>& plans, int dimension,
                                   bool single_precision) {
  if (single_precision) return std::make_unique<TypedPass<float>>(network, plans, dimension);
  return std::make_unique<TypedPass<double>>(network, plans, dimension);
}

}  // namespace jetpinn::device

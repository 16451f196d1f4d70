#include "device/pass.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "jets/common_rules.hpp"
#include "network/flatten.hpp"

namespace jetpinn::device {
namespace {

int rounded_up(int count, int multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// The last one marks the end of the others.
std::vector<PaddedLevel> padded_levels(const network::Network& network) {
  std::vector<network::Level> plain = network::levels_of(network);
  plain.emplace_back();
  std::vector<PaddedLevel> levels;
  PaddedLevel before;
  int inputs = 0;
  int input_stride = 0;
  for (const network::Level& level : plain) {
    levels.push_back({level, rounded_up(level.columns, row_alignment),
                      before.strides_before + before.stride, before.padded + inputs * before.stride,
                      before.transposed + before.neurons * input_stride});
    inputs = before.columns;
    input_stride = before.stride;
    before = levels.back();
  }
  for (PaddedLevel& level : levels) level.transposed += before.padded;
  return levels;
}

/// A team's warps get blocks that share their rows and columns, and so their loads.
std::vector<WeightBlock> weight_blocks(const std::vector<PaddedLevel>& levels) {
  constexpr int band = 4 * block_side;
  std::vector<WeightBlock> blocks;
  for (int l = 1; l < static_cast<int>(levels.size()); ++l) {
    for (int first = 0; first < levels[l].neurons; first += band) {
      const int last = std::min(first + band, levels[l].neurons);
      for (int i = 0; i < levels[l - 1].columns; i += block_side) {
        for (int j = first; j < last; j += block_side) blocks.push_back({l, i, j});
      }
    }
  }
  return blocks;
}

template <class Real>
class TypedPass final : public Pass {
 public:
  TypedPass(const network::Network& network, const std::vector<jets::Plan>& plans, int dimension)
      : begin_(network.begin()),
        dimension_(dimension),
        outputs_(network.layers.back().outputs),
        capacity_(capacity()) {
    const network::Upload to_device = [&](const void* bytes, std::size_t size) {
      void* table = tables_.emplace_back(allocate(Memory::device, size)).get();
      upload(table, bytes, size);
      wait();
      return table;
    };
    for (const jets::Plan& plan : plans) {
      networks_.push_back(network::flatten(
          network, plan, to_device(&plan.rule(), sizeof(jets::Rule)), dimension, to_device));
      rules_.push_back(jets::CommonRules::find(plan.rule()));
    }
    const std::vector<PaddedLevel> levels = padded_levels(network);
    const std::vector<WeightBlock> blocks = weight_blocks(levels);
    row_size_ = levels.back().strides_before;
    resident_ = {network::upload(to_device, networks_),
                 network::upload(to_device, levels),
                 network::upload(to_device, blocks),
                 weights_.reserve(levels.back().transposed),
                 static_cast<int>(network.layers.size()),
                 static_cast<int>(blocks.size()),
                 static_cast<int>(network.end() - network.begin()),
                 levels.back().padded};
    most_runs_ = std::max(capacity_.warps / resident_.block_count, 1);
    flat_weights_.reserve(resident_.size);
  }

  [[nodiscard]] double bytes_per_point(int plan) const override {
    return 3.0 * sizeof(Real) * row_size_ * networks_[plan].channels;
  }

  void load(const double* parameters) override {
    std::copy_n(parameters + begin_, resident_.size, flat_weights_.data());
    WeightKernels<Real>::pad(resident_, flat_weights_.data());
    filled_runs_ = 0;
  }

  const std::vector<Exchange>& open(int index, const std::vector<Segment>& segments,
                                    bool for_jacobian) override {
    Slot& slot = slots_[index];
    Batch<Real>& batch = slot.batch;
    batch = {resident_};
    int points = 0;
    slot.sets = 1;
    for (const Segment& segment : segments) {
      points += segment.points;
      batch.rows += segment.points * networks_[segment.plan].channels;
      batch.is_unrolled = batch.is_unrolled && rules_[segment.plan] < jets::CommonRules::size;
      if (for_jacobian) slot.sets = std::max(slot.sets, segment.residuals);
    }
    cut_tiles(segments, batch.rows);
    batch.tile_count = static_cast<int>(tiles_.size());

    // The tiles and the points cross the bus as one block.
    const auto tile_size = static_cast<Index>(tiles_.size() * sizeof(Tile) / sizeof(double));
    slot.sent_size = tile_size + Index{points} * dimension_;
    std::memcpy(slot.sent.reserve(slot.sent_size), tiles_.data(), tile_size * sizeof(double));
    batch.tiles = reinterpret_cast<const Tile*>(slot.received.reserve(slot.sent_size));
    batch.points = slot.received.data() + tile_size;
    const Index jet_size = Index{batch.rows} * outputs_;
    batch.values = slot.values.reserve(Index{batch.rows} * row_size_);
    batch.slopes = slot.slopes.reserve(Index{batch.rows} * row_size_);
    batch.adjoints = slot.adjoints.reserve(Index{batch.rows} * row_size_);
    batch.outputs = slot.outputs.reserve(jet_size);
    batch.host_outputs = slot.host_outputs.reserve(jet_size);
    batch.host_adjoints = slot.host_adjoints.reserve(slot.sets * jet_size);

    slot.exchanges.clear();
    Exchange next{slot.sent.data() + tile_size, batch.host_outputs, slot.host_adjoints.data(),
                  jet_size};
    for (const Segment& segment : segments) {
      slot.exchanges.push_back(next);
      const Index size = Index{segment.points} * networks_[segment.plan].channels * outputs_;
      next.points += Index{segment.points} * dimension_;
      next.jets += size;
      next.adjoints += size;
    }
    return slot.exchanges;
  }

  void forward(int index) override {
    const Slot& slot = slots_[index];
    if (slot.batch.rows == 0) return;
    upload(slot.received.data(), slot.sent.data(), slot.sent_size * sizeof(double));
    Kernels<Real>::forward(slot.batch);
  }

  void backward(int index) override {
    // A shorter share costs more to add up than it saves.
    constexpr int least_rows = 128;
    const Batch<Real>& batch = slots_[index].batch;
    if (batch.rows == 0) return;
    const int shares = std::clamp(batch.rows / least_rows, 1, most_runs_);
    Real* runs = runs_.reserve(Index{most_runs_} * resident_.padded_size);
    Kernels<Real>::backward(batch, {});
    WeightKernels<Real>::add_gradient(batch, {runs, filled_runs_}, shares);
    filled_runs_ = std::max(filled_runs_, shares);
  }

  void backward_by_point(int index, double* rows, Index stride) override {
    Batch<Real> batch = slots_[index].batch;
    for (int set = 0; set < slots_[index].sets && batch.rows > 0; ++set) {
      Kernels<Real>::backward(batch, {rows + begin_, stride, set});
      batch.host_adjoints += Index{batch.rows} * outputs_;
    }
  }

  void send_gradient() override {
    WeightKernels<Real>::sum_gradient(resident_, {runs_.data(), filled_runs_},
                                      flat_gradient_.reserve(resident_.size));
  }

  void add_gradient_to(double* gradient) const override {
    const Real* own = flat_gradient_.data();
    for (Index k = 0; k < resident_.size; ++k) gradient[begin_ + k] += own[k];
  }

 private:
  struct Slot {
    Batch<Real> batch;
    int sets = 1;
    Index sent_size = 0;
    std::vector<Exchange> exchanges;
    Pinned<double> sent, host_outputs, host_adjoints;
    Buffer<double> received, outputs;
    Buffer<Real> values, slopes, adjoints;
  };

  /// Tiles small enough for the cache, in whole waves of the teams that the device holds at once.
  void cut_tiles(const std::vector<Segment>& segments, int rows) {
    constexpr int most_rows = 5 * block_side;
    const int teams = rounded_up(rows / most_rows + 1, capacity_.teams);
    const int tile_rows = rounded_up(rows / teams + 1, block_side);
    tiles_.clear();
    int point = 0;
    int row = 0;
    for (const Segment& segment : segments) {
      const int channels = networks_[segment.plan].channels;
      const int most_points = std::max(tile_rows / channels, 1);
      for (int first = 0; first < segment.points; first += most_points) {
        const int count = std::min(most_points, segment.points - first);
        tiles_.push_back({segment.plan, rules_[segment.plan], point, count, row, segment.residuals,
                          segment.first_residual + Index{first} * segment.residuals});
        point += count;
        row += count * channels;
      }
    }
  }

  Index begin_;
  int dimension_;
  int outputs_;
  Capacity capacity_;
  int row_size_ = 0;
  int most_runs_ = 0;
  int filled_runs_ = 0;
  std::vector<std::shared_ptr<void>> tables_;
  std::vector<network::FlatNetwork> networks_;
  std::vector<int> rules_;
  std::vector<Tile> tiles_;
  Resident<Real> resident_;
  Pinned<Real> flat_weights_, flat_gradient_;
  Buffer<Real> weights_, runs_;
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

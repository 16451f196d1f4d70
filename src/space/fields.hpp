#pragma once

#include <optional>

#include "forward/expansion.hpp"
#include "jetpinn/detail/flat_cells.hpp"
#include "space/partition.hpp"

namespace jetpinn::space {

struct Mesh;

/// Fields in two or more coordinates, on the cells of a mesh or of many slabs.
class CellFields final : public forward::Expansion {
 public:
  /// What a nearby solve starts from.
  struct Restart {
    /// That of the whole domain or of the first slab, and the planes that it was made for.
    std::optional<Partition> partition;
    std::array<std::vector<double>, max_coordinates> cuts;
    /// The first slab's length, and the slabs' goal over the whole march's.
    double duration = 0;
    double strictness = 0;
    /// What the solve was after, and its operations.
    double goal = 0;
    double work = 0;
    /// For each unknown, the relative change of the fields with its parameter.
    Vector effects;
  };

  /// What has kept a solve from its goal, where another method may do better.
  enum class Obstacle : std::uint8_t { none, budget, lacking_condition };

  /// With no cells, and so no number anywhere.
  CellFields(Domain own_domain, int field_count, Index columns);
  /// The columns are those of a response, each with the weights as `Rows` has them.
  CellFields(const Mesh& mesh, const std::vector<Matrix>& columns);
  /// Slabs one after another. Beyond the last, fields are no number.
  CellFields(const std::vector<std::shared_ptr<const CellFields>>& slabs, int time);

  /// As in `FlatCells`.
  std::vector<FlatCells::Fork> forks;
  std::vector<double> frames;
  std::vector<double> curves;
  std::vector<MultiIndex> degrees;
  int root = FlatCells::outside;
  int fields = 0;
  Domain domain;
  Restart restart;
  Obstacle obstacle = Obstacle::none;
  /// A sentence on why the solve has stopped short of its goal, if it has.
  std::string shortfall;

  [[nodiscard]] Index count() const {
    return static_cast<Index>(frames.size()) / 2 / domain.dimension();
  }
  [[nodiscard]] Box frame(Index cell) const;
  /// With the first column of the weights.
  [[nodiscard]] FlatCells flat() const;

  void read_fields(const double* point, const std::vector<Argument>& arguments,
                   Eigen::Ref<Matrix> rows) const override;
  [[nodiscard]] int units_per_patch() const override { return static_cast<int>(degrees.size()); }
  [[nodiscard]] Points probe_points() const override;

 private:
  int add_forks(const Mesh& mesh, const Partition& part, const Vector& norms);
  void add_frame(const Box& box, std::vector<double>& to) const;
};

}  // namespace jetpinn::space

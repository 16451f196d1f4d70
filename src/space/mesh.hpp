#pragma once

#include "space/partition.hpp"
#include "space/patch.hpp"

namespace jetpinn::space {

/// The cells and sites of a whole partition.
struct Mesh {
  struct Member {
    const Cell* cell = nullptr;
    int patch = 0;
    /// The site of its first equation.
    int interior = 0;
    /// Its sites in ascending order, each with the side that it is on.
    std::vector<std::array<int, 2>> sites{};
  };

  const Discretization& d;
  Partition partition;
  std::vector<std::shared_ptr<const Patch>> patches{};
  std::vector<int> first_cells{};
  /// For each patch, its widths; but those of a thin one beside thick ones are raised.
  std::vector<Point> graded_widths{};
  std::vector<Member> cells{};
  std::vector<Site> sites{};
  /// Of the tables that it shares with no other mesh.
  double bytes = 0;

  [[nodiscard]] Index size() const { return static_cast<Index>(cells.size()); }
};

/// Makes meshes, and keeps the patches and faces that the next may share with the last.
class Mesher {
 public:
  explicit Mesher(const Discretization& d) : d_(d) {}

  /// Cut at every plane, and in two at least along each axis but time.
  [[nodiscard]] Partition coarsest() const;

  /// The axes along which a box has to be halved whatever the solution: for a curve to be a graph
  /// in it, or for its nodes to see all that the coefficients do, down to `goal`.
  Axes unclear_axes(const Box& box, double goal);
  struct Clearing {
    bool has_split = false;
    /// The slab has to be halved too, or there are too many patches.
    bool needs_shorter_slab = false;
    bool is_too_large = false;
  };
  Clearing clear(Partition& partition, double goal, std::size_t most_patches);

  std::shared_ptr<const Patch> patch(const Box& box);
  Mesh mesh(Partition partition);
  /// For when the geometry has changed.
  void forget();

 private:
  using Face = std::tuple<Box, Box, int>;

  [[nodiscard]] Axes curved_axes(const Box& box) const;
  void make_patches(const std::vector<Box>& boxes);
  void add_faces(Mesh& mesh);

  const Discretization& d_;
  std::map<Box, std::shared_ptr<const Patch>> patches_;
  std::map<Face, std::vector<Site>> faces_;
};

}  // namespace jetpinn::space

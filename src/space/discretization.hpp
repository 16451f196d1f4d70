#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <tuple>

#include "space/geometry.hpp"
#include "space/site.hpp"

namespace jetpinn::space {

/// The units of one degree on a geometry, with the tables that whole patches share.
class Discretization {
 public:
  Discretization(const System& own_system, std::vector<double> unknowns, int degree);

  const System& system;
  Geometry geometry;
  const Units units;

  /// Along each axis of a cell.
  [[nodiscard]] int points() const { return units.degree + 2; }
  [[nodiscard]] Index weights_per_cell() const { return system.field_count() * units.count(); }
  /// The box without its extent along the units' line axis.
  [[nodiscard]] Box base_of(const Box& box) const;

  /// The Gauss grid, with one direction or none.
  [[nodiscard]] Nodes grid(const Box& box, int count, std::vector<Direction> directions = {}) const;
  /// Samples of the box's base, repeated along its line.
  [[nodiscard]] Nodes nodes(std::vector<Sample> base, const Box& box,
                            std::vector<Direction> directions = {}) const;
  /// On that part of the box for whose physical points `holds` is true. It may change only at the
  /// switches. Nothing if there is no such part.
  [[nodiscard]] std::optional<Nodes> nodes_where(const Box& box,
                                                 const std::vector<const Switch*>& switches,
                                                 const std::function<bool(const Point&)>& holds,
                                                 std::vector<Direction> directions = {}) const;

  /// Any thread may ask for these.
  [[nodiscard]] std::shared_ptr<const Table> table(const Cell& cell, const Nodes& nodes,
                                                   const std::vector<MultiIndex>& derivatives,
                                                   const Point& shift = {}) const;
  /// `Site::projection`, or null if the nodes are too few for one.
  [[nodiscard]] std::shared_ptr<const Matrix> projection(const Nodes& nodes) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<const void*, int, Box>, std::shared_ptr<const Table>> tables_;
  mutable std::map<std::pair<unsigned long, int>, std::shared_ptr<const Matrix>> projections_;
};

/// How many products of Legendre polynomials in so many coordinates there are, up to a total
/// degree.
Index unit_count(int dimension, int degree);

}  // namespace jetpinn::space

#include "space/rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "parallel/items.hpp"

namespace jetpinn::space {
namespace {

constexpr double mean_weight = 30;
/// A derivative of a unit is about this much on [−1, 1].
constexpr double unit_slope = 3;
/// Products of a matrix and a vector run this much slower than those of matrices.
constexpr double vector_slowdown = 6;

/// r ← r + 29·q·(qᵀr), for each column.
template <class Columns>
void weight_means(const Vector& roots, Columns&& columns) {
  for (Index c = 0; c < columns.cols(); ++c)
    columns.col(c) += (mean_weight - 1) * roots.dot(columns.col(c)) * roots;
}

/// For one derivative on a cell.
struct Slopes {
  /// From [−1, 1]ᵈ to the problem's coordinates.
  double chain = 1;
  /// What it comes to for a field of size 1: on the cell, and on the whole domain.
  double usual = 1;
  double on_domain = 1;

  Slopes(const Mesh& mesh, int cell, const MultiIndex& orders) {
    const Geometry& geometry = mesh.d.geometry;
    for (int axis = 0; axis < max_coordinates && cell != Site::no_cell; ++axis) {
      const Mesh::Member& member = mesh.cells[cell];
      for (int k = 0; k < orders[axis]; ++k) {
        const double width = member.cell->frame.width(axis) * geometry.stretch(axis);
        const double graded = mesh.graded_widths[member.patch][axis] * geometry.stretch(axis);
        chain *= 2 / width;
        usual *= 2 * unit_slope / (k == 0 ? graded : width);
        on_domain *= 2 * unit_slope / geometry.system.domain.ranges[axis].length();
      }
    }
    if (cell == Site::no_cell) usual = on_domain = 0;
  }
};

Slopes slopes_of(const Mesh& mesh, const Site& site, const Relation::Channel& channel) {
  return {mesh, site.sides[channel.side].cell,
          site.relation->derivatives[channel.side][channel.slot]};
}

bool holds_equation(const Mesh& mesh, const Site& site) {
  return std::ranges::contains(mesh.d.system.equations, site.relation);
}

Index link_size(const Site& site, int degree) {
  if (!site.projection) return site.nodes->size();
  return unit_count(static_cast<int>(site.nodes->extent.axes().count()), degree);
}

/// The share of the domain, or of its boundary, for which a site's nodes stand. Less if they lie at
/// what is nearly a point, as at a singular corner.
double measure_of(const Geometry& geometry, const Site& site) {
  constexpr double pointlike = 0.01;
  const int dimension = geometry.system.dimension();
  const Box extent = geometry.physical(site.nodes->extent);
  std::vector<double> shares;
  for (int axis = 0; axis < dimension; ++axis) {
    if (extent.width(axis) > 0) shares.push_back(extent.width(axis) / geometry.whole().width(axis));
  }
  std::sort(shares.begin(), shares.end());
  const bool is_whole = static_cast<int>(shares.size()) == dimension;
  const bool is_curved = is_whole && !site.nodes->directions.empty();
  double measure = is_curved ? 1 : site.nodes->share;
  for (std::size_t i = is_curved ? 1 : 0; i < shares.size(); ++i) measure *= shares[i];
  return shares.empty() ? 1 : measure * std::min(shares[is_whole ? 1 : 0] / pointlike, 1.0);
}

}  // namespace

Rows::Rows(const Mesh& own_mesh) : mesh(own_mesh) {
  Index rows = 0;
  Index outputs = 0;
  blocks_.reserve(mesh.sites.size());
  for (const Site& site : mesh.sites) {
    blocks_.push_back({rows, outputs});
    rows += site.nodes->size() * site.relation->formula.outputs();
    outputs += site.relation->formula.outputs();
    const Sampling& sampling = site.nodes->sampling;
    product_flops_ += 2 * vector_slowdown *
                      static_cast<double>(site.relation->channels.size() * sampling.line.size()) *
                      static_cast<double>(mesh.d.units.base_count() * sampling.base.size() +
                                          mesh.d.units.count());
  }
  residual.resize(rows);
  scales = squares = scale_ratios_ = Vector::Zero(outputs);
}

Eigen::Map<Matrix> Rows::rows_of(std::size_t site, Vector& rows) const {
  const Site& own = mesh.sites[site];
  return {rows.data() + blocks_[site].first_row, own.nodes->size(),
          own.relation->formula.outputs()};
}

Eigen::Map<const Matrix> Rows::rows_of(std::size_t site, const Vector& rows) const {
  const Site& own = mesh.sites[site];
  return {rows.data() + blocks_[site].first_row, own.nodes->size(),
          own.relation->formula.outputs()};
}

void Rows::start_from(const CellFields& earlier) {
  parallel::for_each_item("jetpinn::start", blocks_.size(), product_flops_, [&](std::size_t s) {
    const Site& site = mesh.sites[s];
    if (!site.is_start()) return;
    std::vector<Argument> reads;
    reads.reserve(site.relation->channels.size());
    for (const Relation::Channel& channel : site.relation->channels) {
      // What only the new slab has is read as nothing.
      reads.push_back({channel.side == 0 ? Argument::Kind::field : Argument::Kind::unknown,
                       channel.field,
                       {{site.relation->derivatives[channel.side][channel.slot]}}});
    }
    Matrix values(reads.size(), earlier.weights.cols());
    blocks_[s].given.assign(reads.size(), Matrix(site.nodes->size(), values.cols()));
    for (Index p = 0; p < site.nodes->size(); ++p) {
      values.setZero();
      const Point point = mesh.d.geometry.physical(site.nodes->point(p, mesh.d.units.line_axis));
      earlier.read_fields(point.data(), reads, values);
      for (Index c = 0; c < values.rows(); ++c) blocks_[s].given[c].row(p) = values.row(c);
    }
  });
}

void Rows::gather(std::size_t s, const Matrix& weights, const Vector& sizes, double smoothing,
                  Matrix& arguments) const {
  const Site& site = mesh.sites[s];
  const Relation& relation = *site.relation;
  const Nodes& nodes = *site.nodes;
  const Geometry& geometry = mesh.d.geometry;
  arguments.setZero(relation.formula.inputs(), nodes.size());
  thread_local Vector values;
  for (std::size_t c = 0; c < relation.channels.size(); ++c) {
    const Relation::Channel& channel = relation.channels[c];
    const auto& [cell, table] = site.sides[channel.side];
    if (cell == Site::no_cell) {
      values = blocks_[s].given[c].col(forward::column::value);
    } else {
      table->evaluate(channel.slot, &weights(channel.field * mesh.d.units.count(), cell), values);
    }
    const double chain = slopes_of(mesh, site, channel).chain;
    for (const auto& [argument, weight] : channel.uses)
      arguments.row(argument) += weight * chain * values.transpose();
  }
  const std::vector<Sample>& base = nodes.sampling.base;
  for (int i = 0; i < relation.formula.inputs(); ++i) {
    const Argument& read = relation.formula.arguments()[i];
    if (read.kind == Argument::Kind::unknown)
      arguments.row(i).setConstant(geometry.unknowns[read.index]);
    if (read.kind == Argument::Kind::smoothing)
      arguments.row(i).setConstant(smoothing * sizes[read.index % sizes.size()]);
    if (read.kind != Argument::Kind::coordinate && read.kind != Argument::Kind::normal) continue;
    const int axis = read.index % max_coordinates;
    const int side = read.index / max_coordinates;
    const double origin = axis == geometry.system.time ? geometry.begin : side * site.shift[axis];
    const Direction none;
    Index p = 0;
    for (const Sample& along : nodes.sampling.line) {
      for (std::size_t b = 0; b < base.size(); ++b) {
        const Direction& direction =
            nodes.directions.empty() ? none : nodes.directions[nodes.directions.size() > 1 ? b : 0];
        const double place = (axis == mesh.d.units.line_axis ? along : base[b]).point[axis];
        arguments(i, p++) =
            read.kind == Argument::Kind::normal
                ? direction.normal[axis]
                : origin + geometry.stretch(axis) * place + (2 * side - 1) * direction.nudge[axis];
      }
    }
  }
}

void Rows::linearize(std::size_t s, const Matrix& weights, const Vector& sizes, double smoothing) {
  const Site& site = mesh.sites[s];
  const Relation& relation = *site.relation;
  const Vector& roots = site.nodes->roots;
  const Index inputs = relation.formula.inputs();
  const Index outputs = relation.formula.outputs();
  const auto channels = static_cast<Index>(relation.channels.size());
  thread_local Matrix arguments;
  thread_local Matrix results;
  thread_local Matrix partials;
  gather(s, weights, sizes, smoothing, arguments);
  results.resize(outputs, roots.size());
  partials.resize(inputs * outputs, roots.size());
  relation.formula.evaluate(static_cast<int>(roots.size()), arguments.data(), results.data(),
                            partials.data());

  const bool is_equation = holds_equation(mesh, site);
  Block& block = blocks_[s];
  block.factors.setZero(roots.size(), outputs * channels);
  block.is_used.assign(outputs * channels, false);
  Eigen::Map<Matrix> rows = rows_of(s, residual);
  for (Index o = 0; o < outputs; ++o) {
    const double target = relation.targets.empty() ? 0 : relation.targets[o];
    rows.col(o) = (results.row(o).transpose().array() - target) * roots.array();
    double on_domain = 0;
    thread_local Vector terms;
    terms.setZero(sizes.size());
    for (Index c = 0; c < channels; ++c) {
      const Relation::Channel& channel = relation.channels[c];
      auto factors = block.factors.col(o * channels + c);
      for (const auto& [argument, weight] : channel.uses)
        factors += weight * partials.row(o * inputs + argument).transpose();
      const Slopes slopes = slopes_of(mesh, site, channel);
      factors.array() *= roots.array();
      const double norm = factors.norm() * sizes[channel.field];
      factors *= slopes.chain;
      block.is_used[o * channels + c] = norm != 0;
      const int cell = site.sides[channel.side].cell;
      const double ratio =
          is_equation || cell == Site::no_cell ? 1 : size_ratios_(channel.field, cell);
      terms[channel.field] += std::pow(norm * slopes.usual * ratio, 2);
      on_domain += std::pow(norm * slopes.on_domain, 2);
    }
    double size = terms.sum();
    for (Index f = 0; f < terms.size() && is_equation; ++f) {
      double& ratio = size_ratios_(f, site.sides[0].cell);
      if (terms[f] > 0) ratio = std::min(ratio, std::sqrt(std::max(size / terms[f] - 1, 1.0)));
    }
    // Where the operator vanishes, the residual itself has to give a scale.
    size = size != 0 ? std::sqrt(size) : rows.col(o).norm();
    const Index output = block.first_output + o;
    scales[output] = size == 0 ? 0 : 1 / size;
    scale_ratios_[output] = on_domain > 0 ? size / std::sqrt(on_domain) : 1;
    weight_means(roots, rows.col(o));
    squares[output] = rows.col(o).squaredNorm();
    rows.col(o) *= scales[output];
    block.factors.middleCols(o * channels, channels) *= scales[output];
  }
  block.by_unknown.clear();
  for (int i = 0; i < inputs; ++i) {
    const Argument& read = relation.formula.arguments()[i];
    if (read.kind != Argument::Kind::unknown) continue;
    Matrix& changes =
        block.by_unknown.emplace_back(read.index, Matrix(roots.size(), outputs)).second;
    for (Index o = 0; o < outputs; ++o)
      changes.col(o) = scales[block.first_output + o] *
                       partials.row(o * inputs + i).transpose().cwiseProduct(roots);
    weight_means(roots, changes);
  }
}

void Rows::linearize(const Matrix& weights, const Vector& sizes, double smoothing) {
  ++version_;
  size_ratios_.resize(sizes.size(), mesh.size());
  parallel::for_each_item("jetpinn::equations", mesh.cells.size(), 2 * product_flops_,
                          [&](std::size_t cell) {
                            auto ratios = size_ratios_.col(static_cast<Index>(cell));
                            for (Index f = 0; f < ratios.size(); ++f)
                              ratios[f] = mesh.d.system.is_multiplier[f] ? HUGE_VAL : 1;
                            for (const auto [s, side] : mesh.cells[cell].sites) {
                              if (holds_equation(mesh, mesh.sites[s]))
                                linearize(s, weights, sizes, smoothing);
                            }
                            for (double& ratio : ratios) ratio = std::isfinite(ratio) ? ratio : 1;
                          });
  parallel::for_each_item("jetpinn::faces", blocks_.size(), product_flops_, [&](std::size_t s) {
    if (!holds_equation(mesh, mesh.sites[s])) linearize(s, weights, sizes, smoothing);
  });
}

std::string Rows::undefined() const {
  if (std::isfinite(residual.squaredNorm())) return "";
  std::size_t s = 0;
  while (s + 1 < blocks_.size() && std::isfinite(rows_of(s, residual).squaredNorm())) ++s;
  const Point place = mesh.d.geometry.physical(mesh.sites[s].nodes->extent.centre());
  return fmt::format("'{}' is not a finite number near {}", mesh.sites[s].relation->name,
                     mesh.d.system.domain.describe(place.data()));
}

Vector Rows::times(const Matrix& weights) const {
  Vector result(residual.size());
  parallel::for_each_item("jetpinn::J·w", blocks_.size(), product_flops_, [&](std::size_t s) {
    const Site& site = mesh.sites[s];
    const Block& block = blocks_[s];
    const auto channels = static_cast<Index>(site.relation->channels.size());
    Eigen::Map<Matrix> rows = rows_of(s, result);
    rows.setZero();
    thread_local Vector values;
    for (Index c = 0; c < channels; ++c) {
      const Relation::Channel& channel = site.relation->channels[c];
      const auto& [cell, table] = site.sides[channel.side];
      bool is_known = false;
      for (Index o = 0; o < rows.cols() && cell != Site::no_cell; ++o) {
        if (!block.is_used[o * channels + c]) continue;
        if (!std::exchange(is_known, true))
          table->evaluate(channel.slot, &weights(channel.field * mesh.d.units.count(), cell),
                          values);
        rows.col(o) += block.factors.col(o * channels + c).cwiseProduct(values);
      }
    }
    weight_means(site.nodes->roots, rows);
  });
  return result;
}

Matrix Rows::transposed_times(const Vector& rows) const {
  Matrix result = Matrix::Zero(mesh.d.weights_per_cell(), mesh.size());
  parallel::for_each_item(
      "jetpinn::Jᵀ·r", mesh.cells.size(), product_flops_, [&](std::size_t cell) {
        thread_local Matrix weighted;
        thread_local Vector values;
        for (const auto [s, side] : mesh.cells[cell].sites) {
          const Site& site = mesh.sites[s];
          const Block& block = blocks_[s];
          const auto channels = static_cast<Index>(site.relation->channels.size());
          weighted = rows_of(s, rows);
          weight_means(site.nodes->roots, weighted);
          for (Index c = 0; c < channels; ++c) {
            const Relation::Channel& channel = site.relation->channels[c];
            bool is_used = false;
            for (Index o = 0; o < weighted.cols() && channel.side == side; ++o) {
              if (!block.is_used[o * channels + c]) continue;
              if (!std::exchange(is_used, true)) values.setZero(weighted.rows());
              values += block.factors.col(o * channels + c).cwiseProduct(weighted.col(o));
            }
            if (!is_used) continue;
            site.sides[side].table->accumulate(
                channel.slot, values,
                &result(channel.field * mesh.d.units.count(), static_cast<Index>(cell)));
          }
        }
      });
  return result;
}

Vector Rows::change_with_start(Index column) const {
  Vector result = Vector::Zero(residual.size());
  for (std::size_t s = 0; s < blocks_.size(); ++s) {
    const Block& block = blocks_[s];
    const auto channels = static_cast<Index>(block.given.size());
    if (channels == 0) continue;
    Eigen::Map<Matrix> rows = rows_of(s, result);
    for (Index o = 0; o < rows.cols(); ++o) {
      for (Index c = 0; c < channels; ++c)
        rows.col(o) += block.factors.col(o * channels + c).cwiseProduct(block.given[c].col(column));
    }
    weight_means(mesh.sites[s].nodes->roots, rows);
  }
  return result;
}

Vector Rows::change_with_unknown(int unknown) const {
  Vector result = Vector::Zero(residual.size());
  for (std::size_t s = 0; s < blocks_.size(); ++s) {
    for (const auto& [index, changes] : blocks_[s].by_unknown) {
      if (index == unknown) rows_of(s, result) += changes;
    }
  }
  return result;
}

linalg::Elimination Rows::elimination(int degree) const {
  std::vector<linalg::Elimination::Link> links;
  for (const Site& site : mesh.sites) {
    if (!site.is_link()) continue;
    links.push_back({{site.sides[0].cell, site.sides[1].cell},
                     static_cast<int>(link_size(site, degree)) * site.relation->formula.outputs()});
  }
  return {static_cast<int>(mesh.size()), std::move(links)};
}

/// Rows a + b between two cells become variables λ of a link, by |a + b|² = 2·min(|a + λ|² + |b −
/// λ|²). So cells are joined only by as many variables as their face has rows.
void Rows::fill(int cell, int degree, linalg::FrontalCholesky::Element& element) const {
  const Units& units = mesh.d.units;
  const Index kept = unit_count(mesh.d.system.dimension(), degree);
  const Index own = kept * mesh.d.system.field_count();
  Index columns = 0;
  for (const auto [s, side] : mesh.cells[cell].sites) {
    const Site& site = mesh.sites[s];
    columns += (site.is_link() ? link_size(site, degree) : site.nodes->size() + 1) *
               site.relation->formula.outputs();
  }
  thread_local linalg::Padded storage;
  thread_local Matrix on_face;
  linalg::PaddedView transposed = storage.zeros(own, columns);
  Index column = 0;
  Index link = own;
  for (const auto [s, side] : mesh.cells[cell].sites) {
    const Site& site = mesh.sites[s];
    const Vector& roots = site.nodes->roots;
    const auto channels = static_cast<Index>(site.relation->channels.size());
    for (Index o = 0; o < site.relation->formula.outputs(); ++o) {
      const auto add_jacobian = [&, s = s, side = side](Eigen::Ref<Matrix> target) {
        for (Index c = 0; c < channels; ++c) {
          const Relation::Channel& channel = site.relation->channels[c];
          if (channel.side != side || !blocks_[s].is_used[o * channels + c]) continue;
          site.sides[side].table->add_scaled(channel.slot, blocks_[s].factors.col(o * channels + c),
                                             degree < units.degree,
                                             target.middleRows(channel.field * kept, kept));
        }
      };
      if (!site.is_link()) {
        // (I + 29·q·qᵀ)² = I + 899·q·qᵀ, which is one more row.
        auto block = transposed.middleCols(column, roots.size());
        add_jacobian(block);
        column += roots.size();
        transposed.col(column++).noalias() =
            std::sqrt(mean_weight * mean_weight - 1) * block * roots;
        continue;
      }
      on_face.setZero(own, roots.size());
      add_jacobian(on_face);
      const Index size = link_size(site, degree);
      auto block = transposed.middleCols(column, size);
      if (site.projection) {
        block.noalias() = std::sqrt(2.0) * on_face * site.projection->leftCols(size);
        block.col(0) *= mean_weight;
      } else {
        block =
            std::sqrt(2.0) * (on_face + (mean_weight - 1) * (on_face * roots) * roots.transpose());
      }
      element.block(link, 0, size, own) = (side == 0 ? 1 : -1) * std::sqrt(2.0) * block.transpose();
      element.diagonal().segment(link, size).setConstant(2);
      column += size;
      link += size;
    }
  }
  linalg::PaddedView gram(element.data(), own, own, Eigen::OuterStride<>(element.outerStride()));
  linalg::add_gram(transposed, gram);
  storage.release_if_large();
}

Vector Rows::by_cell(const Vector& a, const Vector& b) const {
  Vector shares = Vector::Zero(mesh.size());
  for (std::size_t s = 0; s < blocks_.size(); ++s) {
    const Site& site = mesh.sites[s];
    const double product = rows_of(s, a).cwiseProduct(rows_of(s, b)).sum();
    for (const Site::Side& side : site.sides) {
      if (side.cell != Site::no_cell) shares[side.cell] += site.is_link() ? product / 2 : product;
    }
  }
  return shares;
}

Vector Rows::imbalances() const {
  Vector shares = Vector::Zero(mesh.size());
  for (std::size_t s = 0; s < blocks_.size(); ++s) {
    const Site& site = mesh.sites[s];
    if (site.scan == nullptr) continue;
    const Eigen::Map<const Matrix> rows = rows_of(s, residual);
    const double weight = measure_of(mesh.d.geometry, site) / mean_weight;
    for (Index o = 0; o < rows.cols(); ++o) {
      shares[site.sides[0].cell] += weight * scale_ratios_[blocks_[s].first_output + o] *
                                    std::abs(site.nodes->roots.dot(rows.col(o)));
    }
  }
  return shares;
}

std::vector<Rows::Balance> Rows::balances() const {
  struct Sums {
    Vector couplings;
    double measure = 0, misses = 0, products = 0, slopes = 0;
  };
  const System& system = mesh.d.system;
  // Scans lie in the order of their equations or conditions.
  std::map<std::tuple<bool, const Scan*, Index>, Sums> all;
  for (std::size_t s = 0; s < blocks_.size(); ++s) {
    const Site& site = mesh.sites[s];
    if (site.scan == nullptr) continue;
    const Relation& relation = *site.relation;
    const auto channels = static_cast<Index>(relation.channels.size());
    const Vector& roots = site.nodes->roots;
    const double measure = measure_of(mesh.d.geometry, site);
    const bool is_equation = holds_equation(mesh, site);
    for (Index o = 0; o < relation.formula.outputs(); ++o) {
      const double scale = scales[blocks_[s].first_output + o];
      if (!(scale > 0)) continue;
      Sums& sums = all[{is_equation, site.scan, o}];
      if (sums.measure == 0) sums.couplings.setZero(system.field_count());
      Vector plain = rows_of(s, residual).col(o) / scale;
      plain -= (1 - 1 / mean_weight) * roots.dot(plain) * roots;
      sums.measure += measure;
      sums.misses += measure * plain.squaredNorm();
      for (Index c = 0; c < channels; ++c) {
        const Relation::Channel& channel = relation.channels[c];
        const Slopes slopes = slopes_of(mesh, site, channel);
        const Vector partials = blocks_[s].factors.col(o * channels + c) / (scale * slopes.chain);
        sums.couplings[channel.field] +=
            measure * std::pow(slopes.on_domain, 2) * partials.squaredNorm();
        if (total_order(relation.derivatives[0][channel.slot]) > 0) continue;
        sums.products += measure * partials.dot(plain);
        sums.slopes += measure * partials.squaredNorm();
      }
    }
  }
  std::vector<Balance> result;
  result.reserve(all.size());
  for (const auto& [key, sums] : all) {
    result.push_back({std::get<bool>(key), (sums.couplings / sums.measure).cwiseSqrt(),
                      std::sqrt(sums.misses / sums.measure),
                      sums.slopes > 0 ? -sums.products / sums.slopes : NAN});
  }
  return result;
}

double Rows::bytes() const {
  // The residual and its like in a solve, and the nodes.
  constexpr double copies = 10;
  double numbers = 0;
  for (const Site& site : mesh.sites) {
    const Formula& formula = site.relation->formula;
    numbers += static_cast<double>(site.nodes->size() * formula.outputs()) *
               (copies + static_cast<double>(site.relation->channels.size()));
  }
  return mesh.bytes + sizeof(double) * numbers;
}

}  // namespace jetpinn::space

#include "patches/outcome.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "patches/boundary_values.hpp"

namespace jetpinn::patches {
namespace {

namespace column = forward::column;

/// The solution's and its sensitivities'.
Matrix kept_columns(const Matrix& all) {
  Matrix kept(all.rows(), 1 + all.cols() - tangent::first_unknown);
  kept << all.col(tangent::value), all.rightCols(kept.cols() - 1);
  return kept;
}

/// Appends a patch's Legendre coefficients, for every column.
void append_units(const Discretization& d, const Patch& patch, Eigen::Ref<Matrix> weights) {
  const int p = d.points();
  const Index units = weights.rows() / d.system.variables();
  const double h = patch.half_width();
  for (int v = 0; v < d.system.variables(); ++v) {
    const int order = d.system.orders[v];
    auto own = weights.middleRows(v * units, units);
    own.topRows(p + order).noalias() =
        std::pow(h, order) *
        d.scheme->coefficients[order].lazyProduct(patch.weights.middleRows(v * p, p));
    for (int j = 0; j < order; ++j) {
      own.topRows(j + 1) += std::pow(h, j) * d.scheme->taylor[j].lazyProduct(
                                                 patch.state.row(d.system.first_state[v] + j));
    }
  }
}

/// A field within rounding of zero has the size of the terms that cancel in it.
Vector measured_magnitudes(const Discretization& d, const Extents& extents) {
  constexpr double negligible = 1e-12;
  Vector magnitudes = extents.magnitudes();
  for (int v = 0; v < d.system.variables(); ++v) {
    double& own = magnitudes[d.slot(v, 0)];
    if (own <= negligible * extents.balance[v]) own = extents.balance[v];
    own = std::max(own, least_share_of_driven * extents.driven[v]);
    if (own == 0) own = 1;
  }
  return magnitudes;
}

/// Also gives the largest effect of rounding on each variable.
std::shared_ptr<PatchFields> fields_of(const Discretization& d, const Mesh& mesh, bool whole,
                                       const problem::Unknowns& unknowns, Vector& rounding) {
  const analysis::LineSystem& system = d.system;
  auto fields = std::make_shared<PatchFields>();
  fields->variables = system.variables();
  fields->units = d.points() + *std::max_element(system.orders.begin(), system.orders.end());
  fields->period = system.range.periodic ? system.range.length() : 0;
  fields->own_unknowns = unknowns;
  fields->sizes.assign(system.variables(), 1);
  fields->smoothing = d.smoothing();
  // Layers take up no room, but for the last, which holds what the fields have jumped to.
  std::vector<const Patch*> kept;
  const bool usable = whole || mesh.is_marched;
  for (const Patch& patch : mesh.patches) {
    if (usable && (!d.is_layer(patch) || (whole && &patch == &mesh.patches.back())))
      kept.push_back(&patch);
  }
  const Index block = static_cast<Index>(fields->units) * fields->variables;
  const Index columns = kept.empty() ? d.driven() : kept.front()->weights.cols();
  fields->weights.setConstant(block * static_cast<Index>(kept.size() + (whole ? 0 : 1)),
                              1 + columns - tangent::first_unknown, NAN);
  rounding.setZero(system.variables());
  Matrix own(block, columns);
  for (const Patch* patch : kept) {
    own.setZero();
    append_units(d, *patch, own);
    auto stored = fields->weights.middleRows(fields->count() * block, block);
    stored << own.col(tangent::value), own.rightCols(stored.cols() - 1);
    fields->boxes.insert(fields->boxes.end(),
                         {d.on_line(*patch, patch->lower), patch->half_width()});
    for (int v = 0; v < system.variables(); ++v) {
      // The probe's response is the problem's condition number.
      const auto columns_of = own.middleRows(v * fields->units, fields->units);
      const double effect = columns_of.middleCols<2>(tangent::bias).lpNorm<1>() +
                            epsilon * columns_of.col(tangent::probe).lpNorm<1>();
      rounding[v] = std::isnan(effect) ? HUGE_VAL : std::max(rounding[v], effect);
    }
  }
  if (!whole) {
    fields->boxes.insert(
        fields->boxes.end(),
        {kept.empty() ? system.range.lower : kept.back()->upper, system.range.length() / 2});
  }
  return fields;
}

/// So that a unit of a mode changes some field by about its size.
void normalize_modes(const Vector& sizes, PatchFields& fields, Matrix& misses) {
  for (Index mode = 1 + fields.own_unknowns.size(); mode < fields.weights.cols(); ++mode) {
    double largest = 0;
    for (Index row = 0; row < fields.weights.rows(); ++row) {
      largest = std::max(largest, std::abs(fields.weights(row, mode)) /
                                      sizes[row / fields.units % fields.variables]);
    }
    if (!std::isnormal(largest)) continue;
    fields.weights.col(mode) /= largest;
    fields.restart.start.col(mode) /= largest;
    misses.col(mode + 1) /= largest;
  }
}

Matrix start_of(const Discretization& d, const Mesh& mesh) {
  if (mesh.is_marched) return mesh.start;
  const Patch& first = mesh.patches.front();
  Matrix start(d.slots(), first.state.cols());
  for (int v = 0; v < d.system.variables(); ++v) {
    for (int k = 0; k <= d.system.orders[v]; ++k)
      start.row(d.slot(v, k)) = d.derivative(first, v, k, -1, start.cols());
  }
  return start;
}

void judge_conditions(const Discretization& d, const Mesh& mesh, Vector scales, Outcome& outcome) {
  for (int v = 0; v < d.system.variables(); ++v) {
    const int highest = d.slot(v, d.system.orders[v]);
    if (d.system.orders[v] > 0)
      scales[highest] = std::max(scales[highest], scales[highest - 1] / d.system.range.length());
  }
  const auto sizes_of = [&](const ConditionRows& conditions) -> Vector {
    return (conditions.responses * scales)
        .cwiseMax(conditions.rows.col(tangent::value).cwiseAbs())
        .cwiseMax(std::numeric_limits<double>::min());
  };
  const ConditionRows conditions(d, mesh.patches);
  outcome.miss_sizes = sizes_of(conditions);
  const Matrix kept =
      outcome.miss_sizes.cwiseInverse().asDiagonal() * kept_columns(conditions.rows);
  outcome.misses.resize(kept.rows(), 1 + kept.cols());
  outcome.misses << kept.col(0), Vector::Zero(kept.rows()), kept.rightCols(kept.cols() - 1);

  const auto is_along = [](const auto& c) { return c.kind == analysis::Condition::Kind::along; };
  for (const ConditionRows& tried : {conditions, ConditionRows(d, mesh.patches, is_along, true)}) {
    const Vector misses = tried.rows.col(tangent::value).cwiseAbs().cwiseQuotient(sizes_of(tried));
    for (Index row = 0; row < misses.size(); ++row) {
      if (misses[row] <= outcome.result.violation) continue;
      outcome.result.violation = std::isnan(misses[row]) ? HUGE_VAL : misses[row];
      outcome.result.violated = fmt::format("'{}' at {} = {:.6g}", *tried.origins[row].first,
                                            d.system.range.name, tried.origins[row].second);
    }
  }
}

}  // namespace

std::shared_ptr<PatchFields> unfinished_fields(const Discretization& d, const Mesh& mesh,
                                               const problem::Unknowns& unknowns) {
  Vector rounding;
  return fields_of(mesh.is_marched ? d.with(Nodes::radau) : d, mesh, false, unknowns, rounding);
}

Outcome outcome_of(const Discretization& given, const Mesh& mesh,
                   const problem::Unknowns& unknowns) {
  // Rounding is tried with two draws, and could be this much worse.
  constexpr double rounding_margin = 4;
  // A size is for comparing changes of the fields, so a constant field has one too.
  constexpr double least_variation = 1e-2;
  if (!mesh.failure.empty()) {
    const auto fields = unfinished_fields(given, mesh, unknowns);
    return {{fields, HUGE_VAL, HUGE_VAL, forward::Stop::failed, mesh.failure}, fields};
  }
  const Discretization d = given.with(mesh.is_marched ? Nodes::radau : Nodes::gauss);
  Vector rounding;
  const auto fields = fields_of(d, mesh, true, unknowns, rounding);
  const Vector magnitudes = measured_magnitudes(d, mesh.extents);
  const Vector ranges = (magnitudes.array() > mesh.extents.magnitudes().array())
                            .select(magnitudes, mesh.extents.highest - mesh.extents.lowest);
  const Vector scales = error_scales(d, magnitudes, ranges);
  const double goal = d.goal / (d.is_rough ? rough_allowance : 1);
  double error = goal;
  for (int v = 0; v < d.system.variables(); ++v) {
    const int slot = d.slot(v, 0);
    fields->sizes[v] = magnitudes[slot] > mesh.extents.magnitudes()[slot]
                           ? magnitudes[slot]
                           : std::max(ranges[slot] / 2, least_variation * magnitudes[slot]);
    if (v < static_cast<int>(d.system.fields.size()))
      error = std::max(error, goal + rounding_margin * rounding[v] / scales[slot]);
  }
  fields->restart = {kept_columns(start_of(d, mesh)),
                     mesh.is_marched ? Subdivision() : subdivision_of(d, mesh),
                     mesh.extents.magnitudes()};
  Outcome outcome{{fields, error, error, forward::Stop::at_limit}, fields};
  judge_conditions(d, mesh, scales, outcome);
  normalize_modes(Eigen::Map<const Vector>(fields->sizes.data(), fields->variables), *fields,
                  outcome.misses);
  return outcome;
}

Matrix constraints_among(const Matrix& misses) {
  // Less than this is the error of a sensitivity that is truly zero.
  constexpr double least_response = 1e-5;
  const Index directions = misses.cols() - column::first_sensitivity;
  std::vector<Index> rows;
  for (Index row = 0; row < misses.rows(); ++row) {
    if (misses.row(row).tail(directions).norm() > least_response) rows.push_back(row);
  }
  return misses(rows, Eigen::all);
}

}  // namespace jetpinn::patches

#include "patches/mesh.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::patches {
namespace {

using analysis::Condition;

class RowWriter {
 public:
  RowWriter(const Discretization& d, const std::vector<Patch>& patches)
      : d_(d), patches_(patches), columns_(patches.front().weights.cols()) {}

  /// Adds `weight` times the condition's outputs at a place to the last rows.
  void add(const Condition& condition, double place, double normal, double weight) {
    const std::pair<const Patch*, double> here = locate(place);
    const auto field = [&](const Argument& read) {
      const auto [patch, s] = read.mirror ? locate(2 * read.mirror->position - place) : here;
      return d_.read(*patch, read, s, columns_);
    };
    const Formula& formula = condition.formula;
    const Matrix outputs =
        d_.linearized(condition.name, formula, place, normal, columns_, field, partials_);
    const double* partial = partials_.data();
    for (Index k = 0; k < outputs.rows(); ++k) {
      const std::size_t row = rows.size() - outputs.rows() + k;
      rows[row] += weight * outputs.row(k);
      for (const Argument& read : formula.arguments()) {
        for (std::size_t i = 0; read.kind == Argument::Kind::field && i < read.derivative.size();
             ++i) {
          const int order = read.derivative[i].orders[0];
          const int held = std::min(order, d_.system.orders[read.index]);
          responses[row][d_.slot(read.index, held)] +=
              std::abs(weight * *partial * read.derivative[i].weight) /
              std::pow(here.first->half_width(), order - held);
        }
        ++partial;
      }
    }
  }

  void begin(const std::string& name, double place, const std::vector<double>& targets) {
    for (const double target : targets) {
      rows.emplace_back(RowVector::Zero(columns_))[tangent::value] = -target;
      responses.emplace_back(RowVector::Zero(d_.slots()));
      origins.emplace_back(&name, place);
    }
  }

  void add_mean(const Condition& condition) {
    begin(condition.name, d_.system.range.lower, condition.targets);
    for (const Patch& patch : patches_) {
      for (int i = 0; i < d_.points() && !d_.is_layer(patch); ++i) {
        add(condition, d_.segments[patch.segment].evaluable(patch.place(d_.scheme->nodes[i])), 0,
            d_.scheme->quadrature[i] * patch.half_width() / d_.system.range.length());
      }
    }
  }

  void add_periodicity() {
    static const std::string name = "the period";
    const Matrix gaps = d_.handed_over(patches_.back()) - patches_.front().state;
    for (int v = 0; v < d_.system.variables(); ++v) {
      for (int k = 0; k < d_.system.orders[v]; ++k) {
        begin(name, d_.system.range.lower, {0});
        rows.back() = gaps.row(d_.system.first_state[v] + k);
        responses.back()[d_.slot(v, k)] = 1;
      }
    }
  }

  [[nodiscard]] Points dense_points(const Condition& condition) const {
    Points points = condition.points;
    for (const Patch& patch : patches_) {
      for (const double s : {-0.9, 0.1}) {
        const double place = patch.place(s);
        if (!d_.is_layer(patch) && condition.region.patches.front().within.contains(&place))
          points.coordinates.push_back(place);
      }
    }
    return points;
  }

  std::vector<RowVector> rows, responses;
  std::vector<std::pair<const std::string*, double>> origins;

 private:
  /// At a cut, the side after it; but at the line's lower end, the side before.
  [[nodiscard]] std::pair<const Patch*, double> locate(double place) const {
    const Range& range = d_.system.range;
    if (range.periodic)
      place -= range.length() * std::floor((place - range.lower) / range.length());
    if (place <= range.lower) return {&patches_.front(), -1};
    if (place >= range.upper) return {&patches_.back(), 1};
    const Patch& patch =
        *(std::partition_point(patches_.begin(), patches_.end(),
                               [&](const Patch& p) { return d_.on_line(p, p.lower) <= place; }) -
          1);
    return {&patch, (place - patch.lower) / patch.half_width() - 1};
  }

  const Discretization& d_;
  const std::vector<Patch>& patches_;
  Index columns_;
  std::vector<double> partials_;
};

}  // namespace

ConditionRows::ConditionRows(const Discretization& d, const std::vector<Patch>& patches,
                             const std::function<bool(const Condition&)>& chosen, bool densely) {
  RowWriter writer(d, patches);
  if (d.system.range.periodic) writer.add_periodicity();
  for (const Condition& condition : d.system.conditions) {
    if (chosen && !chosen(condition)) continue;
    if (condition.kind == Condition::Kind::mean) writer.add_mean(condition);
    const Points points = densely && condition.kind == Condition::Kind::along
                              ? writer.dense_points(condition)
                              : condition.points;
    for (Index i = 0; i < points.size(); ++i) {
      writer.begin(condition.name, points[i][0], condition.targets);
      writer.add(condition, points[i][0], points.normals.empty() ? 0 : points.normals[i], 1);
    }
  }
  const auto count = static_cast<Index>(writer.rows.size());
  rows.resize(count, patches.front().weights.cols());
  responses.resize(count, d.slots());
  for (Index row = 0; row < count; ++row) {
    rows.row(row) = writer.rows[row];
    responses.row(row) = writer.responses[row];
  }
  origins = std::move(writer.origins);
}

}  // namespace jetpinn::patches

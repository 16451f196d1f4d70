#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "geometry/landmarks.hpp"
#include "report/figures.hpp"
#include "solve/solution_state.hpp"
#include "space/fields.hpp"

namespace jetpinn::report {
namespace {

constexpr int most_fields_in_space = 4;

/// The frames of the cells that the map's plane passes through.
Series outlines(const space::CellFields& cells, const double* anchor) {
  constexpr std::size_t most_points = 50'000;
  Series series{"", Series::Style::line, 3, {}, {}};
  for (Index cell = 0; cell < cells.count() && series.x.size() < most_points; ++cell) {
    const auto [lower, upper] = cells.frame(cell);
    bool is_met = true;
    for (int axis = 2; axis < cells.domain.dimension(); ++axis)
      is_met = is_met && lower[axis] <= anchor[axis] && anchor[axis] < upper[axis];
    if (!is_met) continue;
    series.x.insert(series.x.end(), {lower[0], upper[0], upper[0], lower[0], lower[0], lower[0]});
    series.y.insert(series.y.end(), {lower[1], lower[1], upper[1], upper[1], lower[1], NAN});
  }
  return series;
}

}  // namespace

std::vector<Plot> Figures::instants() const {
  const std::vector<Range>& ranges = domain_.ranges;
  const int time = domain_.dimension() - 1;
  if (time == 0 || ranges[time].name != "t") return {};
  const std::vector<FieldDeclaration>& fields = study_.problem.fields;
  const int count = time == 1 ? 5 : 4;
  std::vector<Plot> plots;
  for (int f = 0; f < std::min<int>(static_cast<int>(fields.size()), most_fields_in_space); ++f) {
    if (!fields[f].options.depends_on.empty()) continue;
    if (time == 1) plots.push_back({fields[f].name, ranges[0].name, ""});
    for (int instant = 0; instant < count; ++instant) {
      geometry::Point anchor = geometry::centre(domain_);
      anchor[time] = std::lerp(ranges[time].lower, ranges[time].upper, instant / (count - 1.0));
      const Grid grid(domain_, time == 1 ? std::vector{401} : grid_.counts, anchor.data());
      if (grid.nodes.empty()) continue;
      const std::vector<double> values =
          grid.spread(summary_.solution.evaluate(Field{f}, grid.points), 0, NAN);
      const std::string label = fmt::format("t = {:g}", anchor[time]);
      if (time == 1) {
        plots.back().series.push_back(
            {label, Series::Style::line, instant,
             evenly_spaced(ranges[0].lower, ranges[0].upper, grid.counts[0]), values});
      } else {
        plots.push_back({fields[f].name + ", " + label,
                         ranges[0].name,
                         ranges[1].name,
                         {},
                         false,
                         {ranges[0], ranges[1], grid.counts[0], values}});
      }
    }
  }
  return plots;
}

std::vector<Plot> Figures::patches() const {
  const auto* cells =
      dynamic_cast<const space::CellFields*>(summary_.solution.state().fields.get());
  if (cells == nullptr || !cells->has_correction || grid_.nodes.empty()) return {};
  std::vector<Plot> plots{
      over_domain("Patches", summary_.solution.evaluate(Field{0}, grid_.points))};
  plots.front().series.push_back(outlines(*cells, grid_.points[0]));
  for (int f = 0; f < std::min(cells->fields, most_fields_in_space); ++f) {
    const Vector errors = cells->respond(Field{f}, grid_.points).col(forward::column::correction);
    plots.push_back(over_domain(study_.problem.fields[f].name + ": estimated error",
                                {errors.begin(), errors.end()}));
  }
  return plots;
}

}  // namespace jetpinn::report

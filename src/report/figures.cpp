#include "report/figures.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "geometry/landmarks.hpp"

namespace jetpinn::report {
namespace {

using Style = Series::Style;

constexpr std::ptrdiff_t most_dots = 2000;
constexpr std::size_t most_panels = 12;
constexpr std::size_t most_fields = 48;

std::vector<double> column(const std::vector<double>& values, std::ptrdiff_t rows, int index) {
  std::vector<double> result(rows);
  for (std::ptrdiff_t i = 0; i < rows; ++i) result[i] = values[i * (values.size() / rows) + index];
  return result;
}

std::vector<double> positions(const Points& points, int axis) {
  return column(points.coordinates, points.size(), axis);
}

/// At most `limit` of the points, and their rows of `values`.
Readings thinned(const Points& points, const std::vector<double>& values, std::ptrdiff_t limit) {
  const std::ptrdiff_t count = std::min(points.size(), limit);
  const std::ptrdiff_t width = static_cast<std::ptrdiff_t>(values.size()) / points.size();
  Readings kept{Points(points.dimension, {}), {}};
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const std::ptrdiff_t index = i * points.size() / count;
    kept.points.append(points, index);
    kept.values.insert(kept.values.end(), values.begin() + index * width,
                       values.begin() + (index + 1) * width);
  }
  return kept;
}

std::vector<double> minus(std::vector<double> a, const std::vector<double>& b) {
  std::transform(a.begin(), a.end(), b.begin(), a.begin(), std::minus<>());
  return a;
}

}  // namespace

Figures::Figures(const Study& study, const Summary& summary)
    : study_(study),
      summary_(summary),
      domain_(study.problem.domain),
      grid_(domain_, domain_.is_line() ? std::vector{801} : std::vector{128, 96},
            geometry::centre(domain_).data()) {}

Plot Figures::over_domain(const std::string& title, const std::vector<double>& values,
                          int output) const {
  const std::vector<Range>& ranges = domain_.ranges;
  if (grid_.nodes.empty()) return {title, "", ""};
  if (ranges.size() == 1) {
    return {title,
            ranges[0].name,
            "",
            {{"", Style::line, 0, grid_.points.coordinates,
              column(values, grid_.points.size(), output)}}};
  }
  std::string slice;
  for (std::size_t axis = 2; axis < ranges.size(); ++axis)
    slice += fmt::format(", {} = {:g}", ranges[axis].name, grid_.points[0][axis]);
  return {
      title + slice,  ranges[0].name,
      ranges[1].name, {},
      false,          {ranges[0], ranges[1], grid_.counts[0], grid_.spread(values, output, NAN)}};
}

Plot Figures::along(const std::string& title, const Formula& formula, int output,
                    const Points& points, int axis) const {
  const std::vector<double> x = positions(points, axis);
  const std::vector<double> y =
      column(summary_.solution.evaluate(formula, points), points.size(), output);
  const Spread spread = summary_.solution.spread(formula, points);
  std::vector<double> middle = column(spread.lower, points.size(), output);
  std::vector<double> band = column(spread.upper, points.size(), output);
  for (std::size_t i = 0; i < band.size(); ++i) {
    band[i] = (band[i] - middle[i]) / 2;
    middle[i] = std::isfinite(band[i]) ? middle[i] + band[i] : y[i];
  }
  return {title,
          domain_.ranges[axis].name,
          "",
          {{"95% band", Style::band, 0, x, middle, band}, {"fit", Style::line, 0, x, y}}};
}

Plot Figures::scattered(const std::string& title, const Points& points,
                        const std::vector<double>& values) const {
  const std::vector<Range>& ranges = domain_.ranges;
  if (ranges.size() == 1)
    return {title, ranges[0].name, "", {{"", Style::dots, 0, points.coordinates, values}}};
  // Each cell shows the value farthest from zero among its points, over any further coordinates.
  const int side = std::clamp(static_cast<int>(std::sqrt(points.size()) / 2), 4, 100);
  Raster raster{ranges[0], ranges[1], side,
                std::vector<double>(static_cast<std::size_t>(side) * side, NAN)};
  for (std::ptrdiff_t i = 0; i < points.size(); ++i) {
    const auto cell = [&](int axis) {
      return std::clamp(
          static_cast<int>(side * (points[i][axis] - ranges[axis].lower) / ranges[axis].length()),
          0, side - 1);
    };
    double& shown = raster.values[cell(1) * side + cell(0)];
    if (!(std::abs(shown) > std::abs(values[i]))) shown = values[i];
  }
  return {title, ranges[0].name, ranges[1].name, {}, false, raster};
}

std::vector<Plot> Figures::readings() const {
  std::vector<Plot> plots;
  for (const Term& term : study_.problem.terms) {
    if (term.role != Term::Role::observation || !term.region.cloud) continue;
    const auto [points, values, noise, details] =
        thinned(*term.region.cloud, term.values, most_dots);
    const std::vector<double> fitted = summary_.solution.evaluate(term.formula, points);
    const std::vector<std::string> names = output_names(study_.problem, term);
    for (int k = 0; k < term.formula.outputs(); ++k) {
      const std::vector<double> seen = column(values, points.size(), k);
      const std::vector<double> misses = minus(seen, column(fitted, points.size(), k));
      if (!domain_.is_line()) {
        plots.push_back(
            {names[k] + ": reading less fit", "reading", "", {{"", Style::dots, 1, seen, misses}}});
        continue;
      }
      plots.push_back(along(names[k], term.formula, k, grid_.points, 0));
      plots.back().series.push_back({"readings", Style::dots, 1, points.coordinates, seen});
      plots.push_back(scattered(names[k] + ": reading less fit", points, misses));
    }
  }
  return plots;
}

std::vector<Plot> Figures::fields() const {
  const Problem& problem = study_.problem;
  std::vector<Plot> plots;
  const auto add_profile = [&](const std::string& title, const Formula& formula,
                               const Region& line) {
    const Points points = sample(domain_, line, 200, Layout::graded);
    if (points.size() < 2) return;
    int axis = 0;
    while (axis + 1 < points.dimension && points[0][axis] == points[1][axis]) ++axis;
    plots.push_back(along(title, formula, 0, points, axis));
  };
  for (const Profile& profile : study_.profiles)
    add_profile(profile.title, profile.formula, profile.line);
  std::vector<DerivedQuantity> shown;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    const auto& [name, options] = problem.fields[f];
    if (options.depends_on.size() != 1 || domain_.is_line()) {
      shown.push_back({name, Field{f}});
      continue;
    }
    Region line;
    for (int axis = 0; axis < domain_.dimension(); ++axis) {
      if (axis != options.depends_on[0].axis)
        line = line & at(Coordinate{axis}, geometry::centre(domain_)[axis]);
    }
    add_profile(name, Field{f}, line);
  }
  shown.insert(shown.end(), study_.extras.begin(), study_.extras.end());
  if (shown.size() > most_fields) shown.erase(shown.begin() + most_fields, shown.end());
  for (const auto& [name, formula] : shown) {
    plots.push_back(domain_.is_line()
                        ? along(name, formula, 0, grid_.points, 0)
                        : over_domain(name, summary_.solution.evaluate(formula, grid_.points)));
    for (const Term& term : problem.terms) {
      if (domain_.dimension() != 2 || term.role != Term::Role::observation || !term.region.cloud ||
          term.region.cloud->size() > 200)
        continue;
      plots.back().series.push_back({"sensors", Style::dots, 3, positions(*term.region.cloud, 0),
                                     positions(*term.region.cloud, 1)});
      break;
    }
  }
  if (!domain_.is_line() || !problem.unknowns.empty()) return plots;
  const Points times = sample(domain_, {}, 4000, Layout::grid);
  for (int f = 1; f < std::min(3, static_cast<int>(problem.fields.size())); ++f) {
    const std::vector<double> first = summary_.solution.evaluate(Field{0}, times);
    plots.push_back({"Phase portrait",
                     problem.fields[0].name,
                     problem.fields[f].name,
                     {{"", Style::line, 0, first, summary_.solution.evaluate(Field{f}, times)}}});
  }
  return plots;
}

std::vector<Plot> Figures::correlations() const {
  constexpr std::size_t most_lags = 20;
  std::vector<Plot> plots;
  for (const Term& term : study_.problem.terms) {
    if (term.role != Term::Role::observation || !term.region.cloud || !domain_.is_line()) continue;
    const Points& points = *term.region.cloud;
    const std::vector<double> all =
        minus(term.values, summary_.solution.evaluate(term.formula, points));
    const std::vector<std::string> names = output_names(study_.problem, term);
    for (std::size_t k = 0; k < names.size(); ++k) {
      std::multimap<double, double> in_order;
      for (std::size_t row = k; row < all.size(); row += names.size()) {
        if (!std::isnan(all[row]))
          in_order.emplace(points.coordinates[row / names.size()], all[row]);
      }
      if (in_order.size() < most_lags) continue;
      std::vector<double> misses;
      misses.reserve(in_order.size());
      for (const auto& [place, miss] : in_order) misses.push_back(miss);
      const auto products = [&](std::ptrdiff_t lag) {
        return std::inner_product(misses.begin() + lag, misses.end(), misses.begin(), 0.0);
      };
      Series measured{"measured", Style::dots, 1, {}, {}};
      for (int lag = 1; lag <= static_cast<int>(std::min(most_lags, misses.size() / 4)); ++lag) {
        measured.x.push_back(lag);
        measured.y.push_back(products(lag) / products(0));
      }
      const Series white{"white noise",
                         Style::band,
                         0,
                         measured.x,
                         std::vector(measured.x.size(), 0.0),
                         std::vector(measured.x.size(), 2 / std::sqrt(misses.size()))};
      plots.push_back({names[k], "lag in readings", "", {white, measured}});
    }
  }
  return plots;
}

std::vector<Plot> Figures::profiles() const {
  std::vector<Plot> plots;
  for (const Estimate& unknown : summary_.unknowns) {
    Series curve{"", Style::line, 0, {}, {}};
    for (const auto& [value, root] : unknown.profile) {
      curve.x.push_back(value);
      curve.y.push_back(root);
    }
    if (curve.x.size() > 1)
      plots.push_back({unknown.name, unknown.name, "standard errors", {curve}});
  }
  return plots;
}

std::vector<Plot> Figures::errors() const {
  std::vector<Plot> plots;
  for (const Reference& reference : study_.references) {
    const auto [points, values, noise, details] =
        thinned(reference.points, reference.values, domain_.is_line() ? most_dots : 40000);
    const std::vector<double> misses =
        minus(summary_.solution.evaluate(reference.formula, points), values);
    const int outputs = reference.formula.outputs();
    const std::vector<double> second = positions(points, points.dimension - 1);
    const bool on_line =
        points.dimension == 2 && std::equal(second.begin() + 1, second.end(), second.begin());
    for (int k = 0; k < outputs; ++k) {
      const std::string title =
          reference.name + (outputs > 1 ? fmt::format(" {}", k + 1) : "") + ": fit less truth";
      const std::vector<double> own = column(misses, points.size(), k);
      if (on_line) {
        plots.push_back(
            {title, domain_.ranges[0].name, "", {{"", Style::dots, 0, positions(points, 0), own}}});
      } else {
        plots.push_back(scattered(title, points, own));
      }
    }
  }
  return plots;
}

std::vector<Plot> Figures::residuals() const {
  std::vector<Plot> plots;
  for (const Term& term : study_.problem.terms) {
    if (term.role != Term::Role::equation) continue;
    const std::vector<double> values = summary_.solution.evaluate(term.formula, grid_.points);
    const std::vector<std::string> names = output_names(study_.problem, term);
    for (int k = 0; k < term.formula.outputs() && plots.size() < most_panels; ++k)
      plots.push_back(over_domain(names[k], values, k));
  }
  return plots;
}

std::vector<Plot> Figures::training() const {
  const std::vector<Progress>& history = summary_.history;
  const auto trace = [&](const std::string& title, bool logarithmic, auto value_of) {
    Plot plot{title, "iteration", "", {}, logarithmic};
    for (const Optimizer optimizer : {Optimizer::adam, Optimizer::lbfgs, Optimizer::gauss_newton}) {
      Series series{name(optimizer), Style::line, static_cast<int>(optimizer), {}, {}};
      for (const Progress& entry : history) {
        series.x.push_back(entry.iteration);
        series.y.push_back(entry.optimizer == optimizer ? value_of(entry) : NAN);
      }
      if (std::any_of(series.y.begin(), series.y.end(), [](double v) { return !std::isnan(v); }))
        plot.series.push_back(std::move(series));
    }
    return plot;
  };
  std::vector<Plot> plots{trace("Loss", true, [](const Progress& entry) { return entry.loss; })};
  for (std::size_t k = 0; k < std::min(summary_.unknowns.size(), most_panels); ++k) {
    const auto value_of = [k](const Progress& entry) { return entry.unknowns[k]; };
    const auto [lowest, highest] = std::minmax_element(
        history.begin(), history.end(),
        [&](const Progress& a, const Progress& b) { return value_of(a) < value_of(b); });
    const bool spans_decades = !history.empty() && study_.problem.unknowns[k].bounds.lower >= 0 &&
                               value_of(*highest) > 30 * value_of(*lowest);
    plots.push_back(trace(summary_.unknowns[k].name, spans_decades, value_of));
  }
  return plots;
}

std::vector<Plot> Figures::sensitivities() const {
  const Problem& problem = study_.problem;
  const std::vector<std::string> fields = names_of(problem.fields);
  std::vector<Plot> plots;
  for (const Advice& advice : summary_.advice) {
    const int field =
        static_cast<int>(std::find(fields.begin(), fields.end(), advice.field) - fields.begin());
    const Spread spread = summary_.solution.spread(Field{field}, grid_.points);
    for (std::size_t k = 0; k < problem.unknowns.size() && plots.size() < most_panels; ++k) {
      plots.push_back(over_domain(fmt::format("∂{}/∂{}", advice.field, problem.unknowns[k].name),
                                  spread.sensitivities[k]));
      const double height = domain_.is_line() ? advice.sensitivities[k] : advice.point[1];
      plots.back().series.push_back(
          {"best next reading", Style::dots, 2, {advice.point[0]}, {height}});
    }
  }
  return plots;
}

}  // namespace jetpinn::report

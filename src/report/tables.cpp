#include "report/tables.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/compile.h>
#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "parallel/workers.hpp"

namespace jetpinn {
namespace report {
namespace {

std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\n\r") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

std::string csv_header(std::vector<std::string> names) {
  std::transform(names.begin(), names.end(), names.begin(), csv_text);
  return fmt::format("{}\n", fmt::join(names, ","));
}

void append_cells(const double* values, std::size_t count, std::string& text) {
  std::array<char, 32> cell{};
  for (const double* value = values; value != values + count; ++value) {
    char* end =
        std::isnan(*value) ? cell.data() : fmt::format_to(cell.data(), FMT_COMPILE("{}"), *value);
    *end++ = ',';
    text.append(cell.data(), end);
  }
}

}  // namespace

Grid solution_grid(const Domain& domain) {
  constexpr std::array<int, max_coordinates> counts{1001, 101, 31, 13};
  return {domain, std::vector(domain.dimension(), counts.at(domain.dimension() - 1))};
}

std::string history_csv(const Problem& problem, const Summary& summary) {
  std::vector<std::string> names = names_of(problem.unknowns);
  names.insert(names.begin(), {"iteration", "optimizer", "loss"});
  std::string text = csv_header(names);
  for (const Progress& entry : summary.history) {
    text += fmt::format("{},{},{},", entry.iteration, name(entry.optimizer), entry.loss);
    append_cells(entry.unknowns.data(), entry.unknowns.size(), text);
    text.back() = '\n';
  }
  return text;
}

std::string observations_csv(const Problem& problem, const Solution& solution) {
  std::vector<std::string> quantities;
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation) continue;
    for (const std::string& name : output_names(problem, term)) {
      if (std::count(quantities.begin(), quantities.end(), name) == 0) quantities.push_back(name);
    }
  }
  const std::size_t width = 3 * quantities.size();
  Points points(problem.domain.dimension(), {});
  std::vector<double> values;
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation || !term.region.cloud) continue;
    const std::vector<std::string> names = output_names(problem, term);
    const std::size_t first = values.size();
    points.coordinates.insert(points.coordinates.end(), term.region.cloud->coordinates.begin(),
                              term.region.cloud->coordinates.end());
    values.resize(points.size() * width, NAN);
    const std::vector<double> fitted = solution.evaluate(term.formula, *term.region.cloud);
    for (std::size_t k = 0; k < names.size(); ++k) {
      const std::size_t column =
          std::find(quantities.begin(), quantities.end(), names[k]) - quantities.begin();
      for (std::size_t i = k; i < term.values.size(); i += names.size()) {
        double* row = &values[first + i / names.size() * width];
        row[column] = term.values[i];
        row[quantities.size() + 2 * column] = fitted[i];
        row[quantities.size() + 2 * column + 1] = term.values[i] - fitted[i];
      }
    }
  }
  std::vector<std::string> names = names_of(problem.domain.ranges);
  names.insert(names.end(), quantities.begin(), quantities.end());
  for (const std::string& name : quantities)
    names.insert(names.end(), {name + " fitted", name + " residual"});
  return to_csv(names, points, values);
}

std::string uncertainty_csv(const Problem& problem, const Solution& solution,
                            const Points& points) {
  std::vector<std::string> names = names_of(problem.domain.ranges);
  std::vector<std::vector<double>> columns;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    const std::string& field = problem.fields[f].name;
    const Spread spread = solution.spread(Field{f}, points);
    names.insert(names.end(), {field + "_low", field + "_high"});
    columns.insert(columns.end(), {spread.lower, spread.upper});
    for (const UnknownDeclaration& unknown : problem.unknowns)
      names.push_back("d" + field + "/d" + unknown.name);
    columns.insert(columns.end(), spread.sensitivities.begin(), spread.sensitivities.end());
  }
  std::vector<double> values;
  for (std::ptrdiff_t i = 0; i < points.size(); ++i) {
    for (const std::vector<double>& column : columns) values.push_back(column[i]);
  }
  return to_csv(names, points, values);
}

std::string fields_vtk(const Problem& problem, const Grid& grid,
                       const std::vector<double>& values) {
  std::array<int, 3> counts{1, 1, 1};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{1, 1, 1};
  for (std::size_t axis = 0; axis < grid.counts.size(); ++axis) {
    counts.at(axis) = grid.counts[axis];
    origin.at(axis) = problem.domain.ranges[axis].lower;
    spacing.at(axis) = problem.domain.ranges[axis].length() / (grid.counts[axis] - 1);
  }
  std::string text = fmt::format(
      "# vtk DataFile Version 3.0\njetpinn\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS "
      "{}\nORIGIN {}\nSPACING {}\nPOINT_DATA {}\n",
      fmt::join(counts, " "), fmt::join(origin, " "), fmt::join(spacing, " "), grid.size());
  const auto add = [&](std::string name, const std::vector<double>& scalars) {
    std::replace_if(name.begin(), name.end(), [](unsigned char c) { return c <= ' '; }, '_');
    text += fmt::format("SCALARS {} double 1\nLOOKUP_TABLE default\n{}\n", name,
                        fmt::join(scalars, "\n"));
  };
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f)
    add(problem.fields[f].name, grid.spread(values, f, 0));
  add("in_domain", grid.spread(std::vector(grid.nodes.size(), 1.0), 0, 0));
  return text;
}

}  // namespace report

std::string to_csv(const std::vector<std::string>& names, const Points& points,
                   const std::vector<double>& values) {
  constexpr double flops_per_cell = 2000;
  const std::size_t width = names.size() - points.dimension;
  const int workers =
      parallel::worker_count(flops_per_cell * static_cast<double>(points.size() * names.size()));
  std::vector<std::string> parts(workers);
  parallel::for_each_worker("jetpinn::csv", workers, [&](std::ptrdiff_t worker) {
    std::string text;
    for (std::ptrdiff_t i = points.size() * worker / workers;
         i < points.size() * (worker + 1) / workers; ++i) {
      report::append_cells(points[i], points.dimension, text);
      report::append_cells(values.data() + i * width, width, text);
      text.back() = '\n';
    }
    parts[worker] = std::move(text);
  });
  std::string text = report::csv_header(names);
  for (const std::string& part : parts) text += part;
  return text;
}

}  // namespace jetpinn

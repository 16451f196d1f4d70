#pragma once

#include <string>

#include "jetpinn/output.hpp"
#include "report/grid.hpp"

// The tables of an output folder.
namespace jetpinn::report {

/// The grid of solution.csv and the VTK file.
Grid solution_grid(const Domain& domain);

std::string history_csv(const Problem& problem, const Summary& summary);
/// The readings, then for each quantity its fitted values and its residuals.
std::string observations_csv(const Problem& problem, const Solution& solution);
/// Each field's 95% band, and its derivative with respect to each unknown.
std::string uncertainty_csv(const Problem& problem, const Solution& solution, const Points& points);
/// Legacy VTK, for two or three coordinates.
std::string fields_vtk(const Problem& problem, const Grid& grid, const std::vector<double>& values);

}  // namespace jetpinn::report

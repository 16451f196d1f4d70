#include <array>
#include <utility>

#include <fmt/core.h>

#include "io/file.hpp"
#include "jetpinn/error.hpp"
#include "jetpinn/output.hpp"
#include "report/model_file.hpp"
#include "report/tables.hpp"

namespace jetpinn {
namespace {

constexpr const char* model_file = "model.safetensors";
constexpr const char* checkpoint_file = "checkpoint.safetensors";
constexpr const char* summary_file = "summary.json";
constexpr const char* unfinished = "unfinished";
constexpr std::array all_files{model_file,     checkpoint_file,   summary_file,
                               "report.html",  "history.csv",     "observations.csv",
                               "solution.csv", "uncertainty.csv", "solution.vtk"};

bool holds_result(const std::filesystem::path& model) {
  try {
    return exists(model) && load_model(model).status != unfinished;
  } catch (const InputError&) {
    // It may be a newer version's result.
    return true;
  }
}

}  // namespace

OutputFolder::OutputFolder(std::filesystem::path folder, const Study& study)
    : folder_(std::move(folder)), study_(study) {
  std::error_code error;
  create_directories(folder_, error);
  if (error)
    throw InputError(
        fmt::format("cannot make the folder {}: {}", folder_.string(), error.message()));
  for (const char* file : all_files) {
    if (is_directory(folder_ / file))
      throw InputError(fmt::format("{} is a folder", (folder_ / file).string()));
    for (const std::filesystem::path& source : study.sources) {
      if (!equivalent(source, folder_ / file, error)) continue;
      throw InputError(fmt::format("the output would overwrite the input {}; choose another folder",
                                   source.string()));
    }
  }
  io::Replacement::remove_abandoned(folder_);
  io::Replacement().add(folder_ / model_file, "a test of the folder");
  has_result_ = holds_result(folder_ / model_file);
}

SavedModel OutputFolder::resume(const std::filesystem::path& folder) {
  return load_model(folder / (exists(folder / checkpoint_file) ? checkpoint_file : model_file));
}

bool OutputFolder::stopped_at_start(const std::filesystem::path& folder) {
  return exists(folder / summary_file) && !exists(folder / model_file) &&
         !exists(folder / "solution.csv");
}

void OutputFolder::checkpoint(const Solution& solution, int iterations) const {
  save_model(folder_ / (has_result_ ? checkpoint_file : model_file),
             {solution, study_.vocabulary, unfinished, iterations});
}

void OutputFolder::finish(const Summary& summary) const {
  if (summary.interrupted) {
    if (!summary.solution.empty()) checkpoint(summary.solution, summary.iterations);
    if (has_result_) return;
    io::Replacement files;
    files.add(folder_ / "history.csv", report::history_csv(study_.problem, summary));
    files.add(folder_ / summary_file, to_json(study_, summary));
    files.commit();
    return;
  }
  const Problem& problem = study_.problem;
  const report::Grid grid = report::solution_grid(problem.domain);
  const std::vector<double> fields = summary.solution.evaluate(problem.all_fields(), grid.points);
  std::vector<std::string> columns = names_of(problem.domain.ranges);
  for (const FieldDeclaration& field : problem.fields) columns.push_back(field.name);
  const bool has_vtk = grid.counts.size() == 2 || grid.counts.size() == 3;

  io::Replacement files;
  files.add(folder_ / model_file,
            report::encode_model(
                {summary.solution, study_.vocabulary, name(summary.verdict), summary.iterations}));
  files.add(folder_ / "report.html", to_html(study_, summary));
  files.add(folder_ / "history.csv", report::history_csv(problem, summary));
  files.add(folder_ / "observations.csv", report::observations_csv(problem, summary.solution));
  files.add(folder_ / "solution.csv", to_csv(columns, grid.points, fields));
  files.add(folder_ / "uncertainty.csv",
            report::uncertainty_csv(problem, summary.solution, grid.points));
  if (has_vtk) files.add(folder_ / "solution.vtk", report::fields_vtk(problem, grid, fields));
  files.add(folder_ / summary_file, to_json(study_, summary));
  files.commit();
  remove(folder_ / checkpoint_file);
  // An earlier run's, which would pass for this one's.
  if (!has_vtk && has_result_) remove(folder_ / "solution.vtk");
}

}  // namespace jetpinn

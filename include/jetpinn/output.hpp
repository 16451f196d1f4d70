#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "jetpinn/summary.hpp"
#include "jetpinn/vocabulary.hpp"

namespace jetpinn {

/// Known true values of a formula. They score a result, and never reach the solver.
struct Reference {
  std::string name;
  Formula formula;
  Points points;
  std::vector<double> values;
  /// Score by the root mean square error, for a truth that may be zero; else by relative L2.
  bool absolute = false;
  /// Compare both without their means, for a field whose level is arbitrary.
  bool is_gauge = false;

  [[nodiscard]] double error(const Solution& solution) const;
};

/// A formula along a line of the domain, to be plotted with its band.
struct Profile {
  std::string title;
  Formula formula;
  Region line;
};

/// A problem with its options, and what else belongs in its output.
struct Study {
  std::string title;
  Problem problem{};
  Options options{};
  Vocabulary vocabulary{};
  std::vector<Reference> references{};
  /// Formulas to show beside the fields, such as a beam's bending moment.
  std::vector<DerivedQuantity> extras{};
  std::vector<Profile> profiles{};
  std::vector<std::string> notes{};
  /// The files that it was read from, which no output may replace.
  std::vector<std::filesystem::path> sources{};
  /// Each table's `preview`.
  std::vector<std::string> previews{};
};

/// Makes this the summary of a run that was stopped: `not_converged`, with the values so far, and
/// without error bars or anything else that only a finished fit supports.
void mark_stopped(Summary& summary, bool by_time_limit);

/// For a terminal.
std::string to_text(const Study& study, const Summary& summary);
std::string to_json(const Study& study, const Summary& summary);
/// One self-contained page.
std::string to_html(const Study& study, const Summary& summary);

/// A table with a header row. Names that a spreadsheet would take for formulas stay text.
std::string to_csv(const std::vector<std::string>& names, const Points& points,
                   const std::vector<double>& values);

/// A fitted model with all that prediction needs.
struct SavedModel {
  Solution solution;
  Vocabulary vocabulary;
  /// A verdict's name, or "unfinished" for a checkpoint.
  std::string status;
  int iterations = 0;
};

/// As safetensors; docs/output.md gives the layout. The file is replaced atomically.
void save_model(const std::filesystem::path& path, const SavedModel& model);
SavedModel load_model(const std::filesystem::path& path);

/// The folder of `--out`. No failed or killed run damages a finished result that is already there.
class OutputFolder {
 public:
  /// Throws at once if the folder cannot be written, or an output would replace a source.
  OutputFolder(std::filesystem::path folder, const Study& study);

  /// The latest checkpoint, or else the finished model.
  static SavedModel resume(const std::filesystem::path& folder);
  /// Whether a run was stopped there before it had anything to save.
  static bool stopped_at_start(const std::filesystem::path& folder);
  void checkpoint(const Solution& solution, int iterations) const;
  /// A stopped run leaves only its checkpoint and, unless a result is there, its summary and
  /// history.
  void finish(const Summary& summary) const;

 private:
  std::filesystem::path folder_;
  const Study& study_;
  bool has_result_ = false;
};

}  // namespace jetpinn

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "jetpinn/output.hpp"

namespace jetpinn {

struct ProblemFile {
  Study study;
  /// What looks wrong but does not stop a solve: missing or surplus conditions, unused names.
  std::vector<std::string> warnings;
};

/// Reads the format of docs/problem-files.md. `settings` replace constants and unknowns' starts.
/// Throws `InputError` with the file, the line and the likely mend.
ProblemFile read_problem_file(const std::filesystem::path& path,
                              const std::map<std::string, double>& settings = {});

/// The problem as it was understood.
std::string describe(const Study& study);

}  // namespace jetpinn

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

/// A folder that lasts for one test, and the programs run in it.
class Workspace {
 public:
  struct Run {
    int status = 0;
    std::string out;
    std::string err;

    [[nodiscard]] nlohmann::json json() const;
  };

  Workspace();
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  /// The numbers of a CSV file that a program wrote, row by row.
  [[nodiscard]] std::vector<std::vector<double>> rows(const std::string& name) const;
  /// A shell command, with the programs on its path.
  [[nodiscard]] Run run(const std::string& command) const;
  /// Runs a program, and sends it the signal once it has shown this many iterations.
  Run interrupt(const std::string& program, int iterations,
                const std::string& signal = "INT") const;
  /// The JSON summary of a command that must not fail on its input.
  [[nodiscard]] nlohmann::json solve(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

std::string source_path(const std::string& relative);

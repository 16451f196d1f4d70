#include "workspace.hpp"

#include <sys/wait.h>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "paths.hpp"

nlohmann::json Workspace::Run::json() const {
  return nlohmann::json::parse(out);
}

Workspace::Workspace() {
  std::string pattern = std::filesystem::temp_directory_path() / "jetpinn-XXXXXX";
  folder_ = mkdtemp(pattern.data());
}

Workspace::~Workspace() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

std::filesystem::path Workspace::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::string Workspace::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path(name), std::ios::binary).rdbuf();
  return content.str();
}

std::vector<std::vector<double>> Workspace::rows(const std::string& name) const {
  std::istringstream lines(read(name));
  std::vector<std::vector<double>> all;
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);) {
    std::istringstream cells(line);
    all.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');)
      all.back().push_back(std::strtod(cell.c_str(), nullptr));
  }
  return all;
}

Workspace::Run Workspace::run(const std::string& command) const {
  const std::string line = "cd '" + folder_.string() + "' && PATH='" + programs_folder +
                           "':$PATH && { " + command + "; } >stdout.txt 2>stderr.txt";
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read("stdout.txt"), read("stderr.txt")};
}

Workspace::Run Workspace::interrupt(const std::string& program, int iterations,
                                    const std::string& signal) const {
  return run(": >progress.txt; " + program +
             " 2>progress.txt & while kill -0 $! && "
             "[ $(grep -o '[0-9]*  loss' progress.txt | uniq | wc -l) -lt " +
             std::to_string(iterations) + " ]; do sleep 0.05; done; kill -" + signal +
             " $!; wait $!");
}

nlohmann::json Workspace::solve(const std::string& command) const {
  const Run result = run(command + " --json");
  if (result.status > 1) throw std::runtime_error(command + ": " + result.err);
  return result.json();
}

std::string source_path(const std::string& relative) {
  return std::string("'") + source_folder + "/" + relative + "'";
}

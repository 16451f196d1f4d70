#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/output.hpp"
#include "jetpinn/problem.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace jetpinn::front {

/// The flags that every solving program shares.
struct Flags {
  std::map<std::string, double> settings;
  std::optional<Method> method;
  std::optional<std::vector<Stage>> stages;
  std::optional<GradientMode> gradient;
  std::optional<Precision> precision;
  std::optional<Device> device;
  std::optional<std::uint64_t> seed;
  std::optional<double> tolerance;
  std::optional<double> time_limit;
  std::optional<std::string> out;
  bool resume = false;
  bool json = false;
};

void add_settings(CLI::App& app, Flags& flags);
/// All of them, `--set` included.
void add_flags(CLI::App& app, Flags& flags);

/// Solves, prints, writes and returns the exit status.
int run(Study study, const Flags& flags);
/// To standard output and standard error, from the first rank only.
void print(const std::string& text);
void remark(const std::string& line);

/// Declares its flags on the app, calls `parse`, and then does the work.
using Program = std::function<int(CLI::App& app, const std::function<void()>& parse)>;

/// Runs the program with Kokkos, and under mpirun MPI, started. Turns any error into a message and
/// exit status 2.
int guarded_main(const std::string& name, const std::string& description, int argc, char** argv,
                 const Program& program);

}  // namespace jetpinn::front

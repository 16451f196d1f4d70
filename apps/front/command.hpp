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
  std::optional<std::vector<Stage>> stages;
  std::optional<GradientMode> gradient;
  std::optional<Precision> precision;
  std::optional<std::uint64_t> seed;
  bool json = false;
};

void add_flags(CLI::App& app, Flags& flags);

/// A problem ready to solve, with what its output needs.
struct Job {
  std::string title;
  Problem problem;
  Options options;
  std::vector<Reference> references;
  std::vector<DerivedQuantity> extras;
  std::vector<std::string> notes;
};

/// Solves, prints and returns the exit status.
int run(Job job, const Flags& flags);

/// Parses the command line, starts Kokkos and calls `body`. Turns any error into a message and
/// exit status 2.
int guarded_main(CLI::App& app, int argc, char** argv, const std::function<int()>& body);

}  // namespace jetpinn::front

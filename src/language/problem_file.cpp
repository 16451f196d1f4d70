#include "jetpinn/problem_file.hpp"

#include <fmt/core.h>
#include <boost/algorithm/string/replace.hpp>

#include "analysis/structure.hpp"
#include "io/file.hpp"
#include "language/reading.hpp"
#include "training/architecture.hpp"

namespace jetpinn {
namespace language {
namespace {

constexpr std::uintmax_t largest_file = 1 << 20;

void read_options(const Entry& root, Options& options) {
  if (const auto section = root.find("network")) {
    section->allow({"hidden", "activation"});
    NetworkOptions& network = options.networks.emplace_back();
    for (const Entry& width : section->items("hidden")) network.hidden.push_back(width.count());
    if (const auto activation = section->find("activation")) {
      if (activation->text() != "tanh" && activation->text() != "sin")
        activation->fail("the activation is \"tanh\" or \"sin\"");
      if (activation->text() == "sin") network.activation = Activation::sin;
    }
    section->locating([&] { training::validate(network); });
  }
  const auto section = root.find("training");
  if (!section) return;
  section->allow({"method", "optimizer", "points", "starts", "tolerance", "seed"});
  if (const auto method = section->find("method"))
    options.method = static_cast<Method>(method->choice({"auto", "network", "patches"}));
  if (const auto stages = section->find("optimizer"))
    options.stages = stages->locating([&] { return parse_stages(stages->text()); });
  if (const auto points = section->find("points")) options.points = points->count();
  if (const auto starts = section->find("starts")) options.starts = starts->count();
  if (const auto tolerance = section->find("tolerance")) options.tolerance = tolerance->number();
  if (const auto seed = section->find("seed")) options.seed = seed->count();
  section->locating([&] { options.validate(); });
}

toml::table parse_toml(const std::filesystem::path& path) {
  try {
    // Text that is copied from a page has no-break spaces, which TOML does not take for blanks.
    return toml::parse(boost::replace_all_copy(io::read_text(path, largest_file), "\u00A0", " "),
                       path.string());
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", path.string(), error.source().begin.line, error.description()));
  }
}

}  // namespace
}  // namespace language

ProblemFile read_problem_file(const std::filesystem::path& path,
                              const std::map<std::string, double>& settings) {
  const toml::table document = language::parse_toml(path);
  language::Reading reading{{document, ""}, path.parent_path()};
  const language::Entry& root = reading.root;
  root.allow({"title", "fields", "positive", "equations", "domain", "shapes", "constants",
              "unknowns", "definitions", "inputs", "conditions", "events", "priors", "data",
              "experiments", "reference", "network", "training"});
  Study& study = reading.study;
  const auto title = root.find("title");
  study.title = title ? title->text() : path.stem().string();
  study.sources = {path};
  language::read_options(root, study.options);
  language::read_declarations(reading, settings);
  language::read_physics(reading);
  language::read_events(reading);
  language::read_data(reading);
  std::vector<std::string> warnings = root.locating([&] {
    study.problem.validate();
    return analysis::analyse(study.problem).warnings;
  });

  for (const Range& range : study.problem.domain.ranges) reading.used.insert(range.name);
  for (const auto& [name, entry] : reading.declared) {
    if (reading.used.contains(name)) continue;
    warnings.push_back(fmt::format("{}: '{}' is declared but unused.", entry.place(), name));
    // The other warnings reach the notes from the solve's own analysis.
    study.notes.push_back(warnings.back());
  }
  return {std::move(study), std::move(warnings)};
}

}  // namespace jetpinn

#include <algorithm>

#include <fmt/format.h>

#include "jetpinn/priors.hpp"
#include "language/parser.hpp"
#include "language/reading.hpp"
#include "problem/formula_source.hpp"
#include "problem/terms.hpp"

namespace jetpinn::language {
namespace {

std::vector<std::string> texts_of(const std::vector<Entry>& entries) {
  std::vector<std::string> texts;
  texts.reserve(entries.size());
  for (const Entry& entry : entries) texts.push_back(entry.text());
  return texts;
}

/// Equations that hold in one region share a term, and so one pass through the networks.
Term& add_equations(Reading& reading, const Entry& list, Term::Role role, const std::string& name) {
  constexpr std::size_t most_equations = 2000;
  const std::vector<Entry> entries = list.items();
  if (entries.empty() || entries.size() > most_equations)
    list.fail(fmt::format("'{}' takes 1 to 2000 equations", list.key()));
  for (const Entry& entry : entries) {
    const Formula single = reading.formula({entry}, true);
    if (!problem::reads(single, Argument::Kind::field))
      entry.fail(fmt::format("\"{}\" holds no field", entry.text()));
    if (role == Term::Role::equation && problem::reads(single, Argument::Kind::normal))
      entry.fail("a normal derivative belongs in a condition on the boundary");
  }
  Term& term = reading.study.problem.terms.emplace_back(
      Term{own_name(name, reading.experiment), role, reading.formula(entries, true)});
  term.labels = texts_of(entries);
  return term;
}

Term& read_prior(Reading& reading, const Entry& entry) {
  Problem& problem = reading.study.problem;
  const std::string kind = entry.require("kind").text();
  const Entry of = entry.require("of");
  const auto at = entry.find("at");
  const Region region = at ? reading.region(*at) : Region();
  const auto takes = [&](std::vector<std::string> keys) {
    keys.insert(keys.end(), {"kind", "of", "weight"});
    entry.allow(keys);
  };
  const auto axis = [&](const Entry& name) { return reading.coordinate(name, name.text()); };
  if (kind == "constant") {
    takes({"at", "name"});
    priors::constant(problem, own_name(entry.require("name").text(), reading.experiment),
                     reading.formula(of, of.text()), region);
    return problem.terms.back();
  }
  if (kind == "bounded") {
    takes({"at", "min", "max"});
    Bounds bounds;
    if (const auto lower = entry.find("min")) bounds.lower = reading.constant(*lower);
    if (const auto upper = entry.find("max")) bounds.upper = reading.constant(*upper);
    return priors::bounded(problem, reading.formula(of, of.text()), bounds, region);
  }
  if (kind == "integral") {
    takes({"value"});
    return priors::integral(problem, reading.formula(of, of.text()),
                            reading.constant(entry.require("value")));
  }
  if (kind == "smooth") {
    takes({"at", "along"});
    const Field field = reading.field(of, of.text());
    std::vector<Coordinate> along;
    for (const Entry& name : entry.items("along")) along.push_back(axis(name));
    return priors::smooth(
        problem, field,
        along.empty() ? problem::coordinates_of(problem, problem.fields[field.index]) : along,
        region);
  }
  if (kind == "increasing" || kind == "decreasing") {
    takes({"at", "along"});
    return (kind == "increasing" ? priors::increasing : priors::decreasing)(
        problem, reading.field(of, of.text()), axis(entry.require("along")), region);
  }
  if (kind == "symmetric" || kind == "antisymmetric") {
    takes({"along", "about"});
    return priors::symmetric(
        problem, reading.field(of, of.text()),
        {axis(entry.require("along")), reading.constant(entry.require("about"))},
        kind == "symmetric" ? 1 : -1);
  }
  entry.require("kind").fail(
      fmt::format("'{}' is no kind of prior{}", kind,
                  suggestion(kind, {"constant", "bounded", "integral", "smooth", "increasing",
                                    "decreasing", "symmetric", "antisymmetric"})));
}

void read_weight(const Entry& entry, Term& term) {
  const auto weight = entry.find("weight");
  if (!weight) return;
  term.weight = weight->number();
  if (term.weight <= 0) weight->fail("a weight must be positive");
}

void read_terms(Reading& reading) {
  Problem& problem = reading.study.problem;
  add_equations(reading, reading.root.require("equations"), Term::Role::equation, "the equations");
  for (const Entry& entry : reading.root.items("conditions")) {
    entry.allow({"at", "hold", "weight"});
    const Entry at = entry.require("at");
    Region region = reading.region(at);
    Term& term =
        add_equations(reading, entry.require("hold"), Term::Role::condition,
                      fmt::format("the condition at {}", fmt::join(texts_of(at.items()), "; ")));
    term.region = std::move(region);
    read_weight(entry, term);
    if (problem::reads(term.formula, Argument::Kind::normal) &&
        sample(problem.domain, term.region, 16, Layout::graded).normals.empty()) {
      at.fail("a normal derivative needs a place on the boundary");
    }
  }
  for (const Entry& entry : reading.root.items("priors")) {
    read_weight(entry, *entry.locating([&] { return &read_prior(reading, entry); }));
  }
}

}  // namespace

void read_physics(Reading& reading) {
  Problem& problem = reading.study.problem;
  reading.for_each_experiment([&] { read_terms(reading); });
  // Finitely many readings never fix a whole function, so an unknown one is taken to be smooth.
  const std::size_t equations = problem.terms.front().labels.size() * reading.experiments.size();
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    const bool sought =
        !problem.fields[f].options.depends_on.empty() && problem.fields.size() > equations;
    if (!sought || !reading.root.find("data") ||
        problem::is_read(problem, Term::Role::smoothness, f))
      continue;
    if (problem::highest_order(problem, f) < 2)
      priors::smooth(problem, Field{f}, problem.fields[f].options.depends_on);
  }
}

}  // namespace jetpinn::language

#include "front/lab.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "front/table_flags.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::front {

double Lab::setting(const std::string& symbol, double fallback, Bounds bounds) {
  const auto found = flags.settings.find(symbol);
  if (found == flags.settings.end()) return vocabulary.constants[symbol] = fallback;
  const double value = found->second;
  if (value > bounds.lower && value < bounds.upper) return vocabulary.constants[symbol] = value;
  throw InputError(fmt::format("--set {}={}: it must be {} than {}", symbol, value,
                               value > bounds.lower ? "less" : "greater",
                               value > bounds.lower ? bounds.upper : bounds.lower));
}

double Lab::last_reading(double fallback) const {
  if (!table) return fallback;
  const std::vector<double>& times = table->columns.front().values;
  const auto [first, last] = std::ranges::minmax_element(times);
  // The domain starts at 0, and would be almost all without readings.
  constexpr double least_share = 0.1;
  const std::string format = likely_date_format(*first);
  if (!format.empty() && *last - *first < least_share * *last) {
    throw InputError(fmt::format(
        "{}:{}: the readings start at {}, long after 0; if that is a date, give --date-format {}, "
        "and else shift them with --offset",
        table->path.string(), table->lines[first - times.begin()], *first, format));
  }
  return *last > 0 ? *last : fallback;
}

double Lab::first_reading(const std::string& field, double fallback) const {
  double earliest = HUGE_VAL;
  for (std::size_t c = 0; table && c < table->columns.size(); ++c) {
    const std::vector<double>& values = table->columns[c].values;
    for (std::size_t row = 0; table->columns[c].name == field && row < values.size(); ++row) {
      const double time = table->columns.front().values[row];
      if (std::isnan(values[row]) || time >= earliest) continue;
      earliest = time;
      fallback = values[row];
    }
  }
  return fallback;
}

double Lab::largest_reading(double fallback) const {
  double largest = 0;
  for (std::size_t c = table ? table->coordinate_count : 0; table && c < table->columns.size();
       ++c) {
    for (const double value : table->columns[c].values) largest = std::fmax(largest, value);
  }
  return largest > 0 ? largest : fallback;
}

void Lab::refuse_far_above(double limit, const std::string& what) const {
  if (!table) return;
  for (std::size_t c = table->coordinate_count; c < table->columns.size(); ++c) {
    const std::vector<double>& values = table->columns[c].values;
    const auto over = std::ranges::find_if(values, [=](double v) { return v > 1.5 * limit; });
    if (over == values.end()) continue;
    throw InputError(fmt::format("{}:{}: {} is more than {}", table->path.string(),
                                 table->lines[over - values.begin()], table->columns[c].name,
                                 what));
  }
}

Formula Lab::sought(const std::string& symbol, double known, double start, Bounds bounds) {
  if (name == "forward") return constant(setting(symbol, known, bounds));
  return problem.unknown(symbol, setting(symbol, start, bounds), published ? Bounds{} : bounds);
}

Formula Lab::first_level(const std::string& symbol, double fallback, Bounds bounds) {
  const double value = setting(symbol, fallback, bounds);
  if (!table || flags.settings.contains(symbol)) return constant(value);
  notes.push_back(fmt::format("{0} is estimated; if it is known, give --set {0}=...", symbol));
  return problem.unknown(symbol, value, bounds);
}

std::vector<double> Lab::with_noise(std::vector<double> values, double size) const {
  // Not the stream that draws the weights.
  std::mt19937_64 random(~flags.seed.value_or(0));
  std::normal_distribution<double> normal;
  for (double& value : values) value += size * normal(random);
  return values;
}

Term& Lab::observe(const Formula& formula, const std::function<Readings()>& own) {
  Readings readings = table ? table->readings(problem.domain) : own();
  if (noise) readings.noise = {*noise};
  // Each lab's fields have one unit.
  readings.details.pooled = true;
  if (!table) return problem.observe("the readings", formula, std::move(readings));
  std::vector<Formula> observed;
  for (std::size_t c = table->coordinate_count; c < table->columns.size(); ++c) {
    const auto field = std::ranges::find_if(
        problem.fields, [&](const auto& f) { return f.name == table->columns[c].name; });
    observed.emplace_back(Field{static_cast<int>(field - problem.fields.begin())});
  }
  return problem.observe("the readings", Formula(observed), std::move(readings));
}

Readings Lab::shipped(const std::string& file, const std::vector<std::string>& fields) const {
  // Beside bin/, in the build tree as in an installed one.
  const std::filesystem::path folder =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "share/jetpinn";
  return read_table(folder / file, names_of(problem.domain.ranges), fields)
      .readings(problem.domain);
}

void Lab::score(Reference reference) {
  if (!table) references.push_back(std::move(reference));
}

void Lab::follow_recipe(NetworkOptions network, double rate, int steps) {
  options.scale = false;
  options.networks = {std::move(network)};
  options.stages = {{Optimizer::adam, steps}};
  options.adam = {rate, rate, AdamOptions::Schedule::constant};
  options.layout = Layout::grid;
}

void Lab::then_lbfgs() {
  options.stages.push_back({Optimizer::lbfgs, 2000});
  options.lbfgs = {50, 4000, 1e-9};
}

void Lab::check_settings() const {
  std::vector<std::string> symbols;
  symbols.reserve(vocabulary.constants.size());
  for (const auto& entry : vocabulary.constants) symbols.push_back(entry.first);
  for (const auto& [symbol, value] : flags.settings) {
    if (vocabulary.constants.contains(symbol)) continue;
    throw InputError(fmt::format("--set {}: there is no such name; this lab has {}", symbol,
                                 fmt::join(symbols, ", ")));
  }
}

namespace {

int run_lab(const LabProgram& program, CLI::App& app, const std::function<void()>& parse) {
  Lab lab;
  lab.title = program.name;
  lab.name = program.labs.front();
  std::string recipe = "tuned";
  std::optional<std::string> data;
  app.add_option("--lab", lab.name, "Which lab")
      ->check(CLI::IsMember(program.labs))
      ->capture_default_str();
  app.add_option("--recipe", recipe, "Our best, or the published set-up")
      ->check(CLI::IsMember({"tuned", "lab"}))
      ->capture_default_str();
  app.add_option_function<std::string>(
         "--data", [&](const std::string& path) { data = path; },
         fmt::format("Your readings, with the columns {},{}", fmt::join(program.coordinates, ","),
                     fmt::join(program.fields, ",")))
      ->type_name("FILE");
  app.add_option("--noise", lab.noise, "The readings' standard deviation; estimated if not given")
      ->type_name("SD");
  add_flags(app, lab.flags);
  TableOptions table;
  table.limits = true;
  add_table_flags(app, table);
  app.add_option("--time-unit", table.calendar.time_unit, "For dates (default d) and clock times")
      ->check(CLI::IsMember({"s", "min", "h", "d"}))
      ->group("Tables");
  for (CLI::Option* flag :
       app.get_options([](const CLI::Option* any) { return any->get_group() == "Tables"; }))
    flag->needs("--data");

  parse();

  if (lab.noise && !(*lab.noise > 0 && std::isfinite(*lab.noise))) {
    throw InputError(fmt::format("--noise {}: it must be a positive number", *lab.noise));
  }
  lab.published = recipe == "lab";
  if (data) {
    lab.table = read_flagged_table(*data, program.coordinates, program.fields, table);
    lab.vocabulary.calendar = lab.table->calendar;
    lab.notes = lab.table->notes;
    lab.sources = {*data};
  }
  lab.options.method = Method::network;
  program.build(lab);
  lab.check_settings();
  const bool observes = std::ranges::any_of(
      lab.problem.terms, [](const Term& term) { return term.role == Term::Role::observation; });
  if (!observes && (data || lab.noise)) {
    throw InputError(
        fmt::format("{}: the lab '{}' takes no readings", data ? "--data" : "--noise", lab.name));
  }
  for (const UnknownDeclaration& unknown : lab.problem.unknowns)
    lab.vocabulary.constants.erase(unknown.name);
  return run(std::move(static_cast<Study&>(lab)), lab.flags);
}

}  // namespace

int lab_main(const LabProgram& program, int argc, char** argv) {
  return guarded_main(
      program.name, program.description, argc, argv,
      [&](CLI::App& app, const auto& parse) { return run_lab(program, app, parse); });
}

}  // namespace jetpinn::front

// Any equation from a problem file: check it, solve it, and evaluate the result anywhere.

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "front/command.hpp"
#include "front/table_flags.hpp"
#include "jetpinn/problem_file.hpp"
#include "jetpinn/table.hpp"

namespace {

using namespace jetpinn;

/// Commas inside brackets belong to a function's arguments.
std::vector<std::string> split_expressions(const std::string& list) {
  std::vector<std::string> expressions(1);
  int depth = 0;
  for (const char c : list) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth == 0) {
      expressions.emplace_back();
    } else if (c != ' ' || !expressions.back().empty()) {
      expressions.back() += c;
    }
  }
  return expressions;
}

/// A field of fewer coordinates does not need the others.
std::vector<std::string> coordinates_read_by(const Formula& formula, const Problem& problem) {
  std::vector<std::string> all = names_of(problem.domain.ranges);
  std::vector<std::string> names;
  for (int axis = 0; axis < problem.domain.dimension(); ++axis) {
    const auto reads_it = [&](const Argument& read) {
      if (read.kind == Argument::Kind::unknown) return false;
      if (read.kind == Argument::Kind::coordinate) return read.index == axis;
      if (read.kind != Argument::Kind::field) return true;
      const std::vector<Coordinate>& own = problem.fields[read.index].options.depends_on;
      return own.empty() || std::ranges::any_of(own, [&](Coordinate x) { return x.axis == axis; });
    };
    if (std::ranges::any_of(formula.arguments(), reads_it)) names.push_back(all[axis]);
  }
  return names.empty() ? all : names;
}

/// The table's points, with any values of the domain's other coordinates that put them inside it.
Points completed(const Points& given, const std::vector<int>& axes, const Domain& domain) {
  constexpr int tries = 1000;
  const Points donors = sample(domain, {}, tries, Layout::low_discrepancy);
  Points points(domain.dimension(), {});
  std::vector<double> point(domain.ranges.size());
  for (std::ptrdiff_t row = 0; row < given.size(); ++row) {
    for (std::ptrdiff_t donor = 0; donor < donors.size(); ++donor) {
      std::copy_n(donors[donor], point.size(), point.begin());
      for (std::size_t i = 0; i < axes.size(); ++i) point[axes[i]] = given[row][i];
      if (domain.nearly_contains(point.data())) break;
    }
    points.coordinates.insert(points.coordinates.end(), point.begin(), point.end());
  }
  return points;
}

int predict(const std::filesystem::path& from, const std::string& at, const std::string& what,
            TableOptions options) {
  const SavedModel model = load_model(is_directory(from) ? from / "model.safetensors" : from);
  if (model.status != name(Verdict::converged))
    front::remark("warning: this model's status is " + model.status);
  const Problem& problem = model.solution.declarations();
  const std::vector<std::string> expressions =
      what.empty() ? names_of(problem.fields) : split_expressions(what);
  const Formula formula = parse_formula(expressions, problem, model.vocabulary);
  options.calendar = model.vocabulary.calendar;
  options.finds_origin = false;

  // The output repeats the coordinates that the table has, needed or not.
  const std::vector<std::string> needed = coordinates_read_by(formula, problem);
  Table table = front::read_flagged_table(at, needed, {}, options);
  Domain given;
  std::vector<int> axes;
  for (int axis = 0; axis < problem.domain.dimension(); ++axis) {
    const Range& range = problem.domain.ranges[axis];
    const auto is_in = [&](const auto& names) { return std::ranges::contains(names, range.name); };
    if (!is_in(needed) && !is_in(table.headings)) continue;
    given.ranges.push_back(range);
    axes.push_back(axis);
  }
  std::vector<std::string> columns = names_of(given.ranges);
  if (columns != needed) table = front::read_flagged_table(at, columns, {}, options);
  for (const std::string& note : table.notes) front::remark(note);
  const bool is_whole = given.dimension() == problem.domain.dimension();
  const Points points = table.points(is_whole ? problem.domain : given);
  columns.insert(columns.end(), expressions.begin(), expressions.end());
  front::print(to_csv(columns, points,
                      model.solution.evaluate(
                          formula, is_whole ? points : completed(points, axes, problem.domain))));
  return 0;
}

int check(ProblemFile file) {
  std::vector<std::string>& notes = file.study.notes;
  std::string warnings;
  for (const std::string& warning : file.warnings) {
    std::erase(notes, warning);
    warnings += "warning: " + warning + "\n";
  }
  front::print(describe(file.study) + (warnings.empty() ? "Nothing looks wrong.\n" : warnings));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return front::guarded_main(
      "jetpinn", "Finds unknown constants and fields of differential equations.", argc, argv,
      [](CLI::App& app, const auto& parse) {
        std::string path;
        std::string at;
        std::string what;
        front::Flags flags;
        TableOptions table;
        app.require_subcommand(1);
        CLI::App* look = app.add_subcommand(
            "check", "Show what was understood and what looks wrong, without training");
        CLI::App* solve = app.add_subcommand("solve", "Solve a problem file");
        CLI::App* evaluate =
            app.add_subcommand("predict", "Evaluate expressions of a solved model, as CSV");
        for (CLI::App* command : {look, solve})
          command->add_option("FILE", path, "The problem file")->required();
        front::add_settings(*look, flags);
        front::add_flags(*solve, flags);
        evaluate->add_option("DIR", path, "The --out folder of any solve")->required();
        evaluate->add_option("--at", at, "A table of points")->type_name("FILE")->required();
        evaluate->add_option("--what", what,
                             "Expressions, such as u,u_x; the default is the fields");
        front::add_table_flags(*evaluate, table);
        parse();

        if (evaluate->parsed()) return predict(path, at, what, table);
        ProblemFile file = read_problem_file(path, flags.settings);
        if (!solve->parsed()) return check(std::move(file));
        for (const std::string& warning : file.warnings) front::remark("warning: " + warning);
        return front::run(std::move(file.study), flags);
      });
}

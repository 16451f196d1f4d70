// Any equation from a problem file: check it, solve it, and evaluate the result anywhere.

#include <filesystem>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "front/command.hpp"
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

int predict(const std::filesystem::path& from, const std::string& at, const std::string& what) {
  const SavedModel model = load_model(is_directory(from) ? from / "model.safetensors" : from);
  if (model.status != name(Verdict::converged))
    front::remark("warning: this model's status is " + model.status);
  const Problem& problem = model.solution.declarations();
  const std::vector<std::string> expressions =
      what.empty() ? names_of(problem.fields) : split_expressions(what);
  const Formula formula = parse_formula(expressions, problem, model.vocabulary);
  std::vector<std::string> columns = names_of(problem.domain.ranges);
  const Table table = read_table(at, columns, {});
  for (const std::string& note : table.notes) front::remark(note);
  const Points points = table.points(problem.domain);
  columns.insert(columns.end(), expressions.begin(), expressions.end());
  front::print(to_csv(columns, points, model.solution.evaluate(formula, points)));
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
        app.require_subcommand(1);
        CLI::App* check = app.add_subcommand(
            "check", "Show what was understood and what looks wrong, without training");
        CLI::App* solve = app.add_subcommand("solve", "Solve a problem file");
        CLI::App* evaluate =
            app.add_subcommand("predict", "Evaluate expressions of a solved model, as CSV");
        for (CLI::App* command : {check, solve})
          command->add_option("FILE", path, "The problem file")->required();
        front::add_settings(*check, flags);
        front::add_flags(*solve, flags);
        evaluate->add_option("DIR", path, "The --out folder of any solve")->required();
        evaluate->add_option("--at", at, "A table of points")->type_name("FILE")->required();
        evaluate->add_option("--what", what,
                             "Expressions, such as u,u_x; the default is the fields");
        parse();

        if (evaluate->parsed()) return predict(path, at, what);
        ProblemFile file = read_problem_file(path, flags.settings);
        if (solve->parsed()) {
          for (const std::string& warning : file.warnings) front::remark("warning: " + warning);
          return front::run(std::move(file.study), flags);
        }
        std::string text = describe(file.study);
        for (const std::string& warning : file.warnings) text += "warning: " + warning + "\n";
        front::print(file.warnings.empty() ? text + "Nothing looks wrong.\n" : text);
        return 0;
      });
}

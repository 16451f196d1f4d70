// Any text is an expression, a problem file, or refused with an InputError.

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "jetpinn/error.hpp"
#include "jetpinn/problem_file.hpp"
#include "jetpinn/runtime.hpp"
#include "scratch_file.hpp"

namespace {

void read_expression(const std::string& text) {
  jetpinn::Problem problem;
  const jetpinn::Coordinate x = problem.coordinate("x", 0, 1);
  problem.coordinate("t", 0, 1);
  problem.field("u");
  problem.field("k", {{x}});
  problem.unknown("a", 1);
  // The text may also read itself, through `f`.
  const jetpinn::Vocabulary vocabulary{
      {{"c", 2}}, {{"flux", "k*u_x"}, {"f", text}}, {{"q", {1, {0, 0.5, 1}, {1, 3, 2}}}}};
  const jetpinn::Formula formula = parse_formula({text}, problem, vocabulary);
  const std::vector<double> arguments(formula.inputs(), 0.5);
  std::vector<double> partials(formula.inputs());
  double value = 0;
  formula.evaluate(1, arguments.data(), &value, partials.data());
}

/// The key TABLE stands for a file that holds whatever follows "%%". No other file may be named.
void read_problem(std::string text) {
  const std::size_t end = std::min(text.find("%%"), text.size());
  const std::string table = scratch_file<1>(std::string_view(text).substr(end));
  text.resize(end);
  if (text.find("file") != std::string::npos) return;
  boost::replace_all(text, "TABLE", "file = '" + table + "'");
  describe(jetpinn::read_problem_file(scratch_file(text)).study);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT
  static const jetpinn::Runtime runtime;
  const std::string text(bytes, size);
  try {
    if (text.find("fields") == std::string::npos) {
      read_expression(text);
    } else {
      read_problem(text);
    }
  } catch (const jetpinn::InputError&) {  // NOLINT(bugprone-empty-catch)
    // A refusal is a right answer.
  }
  return 0;
}

#include "report/wording.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace jetpinn {
namespace report {

std::string rounded(double value, const Estimate& estimate) {
  const double ratio = std::abs(estimate.value) / estimate.std_error.value_or(0);
  const double digits = std::isfinite(ratio) && ratio > 0 ? std::ceil(std::log10(ratio)) + 2 : 6;
  return fmt::format("{:.{}g}", value, static_cast<int>(std::clamp(digits, 3.0, 12.0)));
}

std::string describe_interval(const Estimate& estimate) {
  if (!estimate.interval) return "not identifiable";
  return rounded((*estimate.interval)[0], estimate) + " to " +
         rounded((*estimate.interval)[1], estimate);
}

std::vector<std::string> remarks(const Study& study, const Summary& summary) {
  constexpr double strong = 0.9;
  std::vector<std::string> lines;
  for (const NoiseReport& noise : summary.noise) {
    std::vector<double> levels = noise.levels;
    if (std::equal(levels.begin() + 1, levels.end(), levels.begin())) levels.resize(1);
    lines.push_back(fmt::format("Noise in {}: {:.3g} ({}).", noise.term, fmt::join(levels, ", "),
                                noise.stated ? "stated" : "estimated"));
  }
  if (const auto& fit = summary.fit) {
    lines.push_back(fmt::format("Sum of squares {:.6g} on {} readings; AIC {:.2f}.",
                                fit->sum_of_squares, fit->readings, fit->aic));
  }
  for (std::size_t a = 0; a < summary.unknowns.size(); ++a) {
    for (std::size_t b = a + 1; b < summary.unknowns.size(); ++b) {
      if (!(std::abs(summary.correlations[a][b]) > strong)) continue;
      lines.push_back(fmt::format("{} and {} are strongly correlated ({:.3f}).",
                                  summary.unknowns[a].name, summary.unknowns[b].name,
                                  summary.correlations[a][b]));
    }
  }
  for (const std::vector<double>& values : summary.alternatives) {
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      parts.push_back(summary.unknowns[k].name + " = " + rounded(values[k], summary.unknowns[k]));
    }
    lines.push_back(fmt::format("Another fit is about as good: {}.", fmt::join(parts, ", ")));
  }
  lines.insert(lines.end(), summary.notes.begin(), summary.notes.end());
  lines.insert(lines.end(), study.notes.begin(), study.notes.end());
  return lines;
}

std::string describe(const Advice& advice, const Problem& problem) {
  const std::string place = advice.field + " at " + problem.domain.describe(advice.point.data());
  if (advice.narrowing.empty()) return place + ", where it is most sensitive to the unknowns";
  std::vector<std::string> parts;
  for (std::size_t k = 0; k < advice.narrowing.size(); ++k) {
    if (const long percent = std::lround(100 * (1 - advice.narrowing[k])); percent > 0)
      parts.push_back(fmt::format("{} by {}%", problem.unknowns[k].name, percent));
  }
  if (parts.empty()) return place + ", though it would narrow no interval by 1%";
  return fmt::format("{}, which would narrow {}", place, fmt::join(parts, ", "));
}

}  // namespace report

void mark_stopped(Summary& summary, bool by_time_limit) {
  summary.interrupted = true;
  summary.verdict = Verdict::not_converged;
  summary.method.resize(std::min(summary.method.find(", checked"), summary.method.size()));
  summary.reason =
      fmt::format("The run was {} before its answer was checked{}.",
                  by_time_limit ? "stopped by the time limit" : "interrupted",
                  std::isfinite(summary.accuracy)
                      ? fmt::format(", at an estimated relative error of {:.1e}", summary.accuracy)
                      : "");
  for (auto* list : {&summary.unknowns, &summary.derived}) {
    for (Estimate& estimate : *list) estimate = {estimate.name, estimate.value};
  }
  const std::size_t count = summary.unknowns.size() + summary.derived.size();
  summary.correlations.assign(count, std::vector<double>(count, NAN));
  summary.combinations.clear();
  summary.alternatives.clear();
  summary.noise.clear();
  summary.advice.clear();
  summary.fit.reset();
  summary.p_value.reset();
}

std::string to_text(const Study& study, const Summary& summary) {
  std::string text =
      fmt::format("{}: {}\n{}\n", study.title, name(summary.verdict), summary.reason);
  if (!summary.unknowns.empty()) text += "\n";
  for (const auto* list : {&summary.unknowns, &summary.combinations, &summary.derived}) {
    for (const Estimate& estimate : *list) {
      text += fmt::format("  {} = {}", estimate.name, report::rounded(estimate.value, estimate));
      if (estimate.std_error) text += fmt::format(" ± {:.2g}", *estimate.std_error);
      text += summary.interrupted ? " so far\n"
                                  : fmt::format("  ({}{})\n", estimate.interval ? "95%: " : "",
                                                report::describe_interval(estimate));
    }
  }
  text += "\n";
  for (const std::string& remark : report::remarks(study, summary)) text += remark + "\n";
  if (!summary.advice.empty()) {
    text += fmt::format("Best next reading: {}.\n",
                        report::describe(summary.advice.front(), study.problem));
  }
  std::vector<std::string> errors;
  errors.reserve(study.references.size());
  for (const Reference& reference : study.references) {
    if (summary.interrupted) break;
    errors.push_back(fmt::format("{} {:.1e}", reference.name, reference.error(summary.solution)));
  }
  if (!errors.empty())
    text += fmt::format("Error against the truth: {}.\n", fmt::join(errors, ", "));
  return text + fmt::format("Method: {}; {:.3g} s.\n", summary.method, summary.seconds);
}

}  // namespace jetpinn

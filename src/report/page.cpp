#include <fmt/core.h>

#include "jetpinn/output.hpp"
#include "report/figures.hpp"
#include "report/wording.hpp"

namespace jetpinn {
namespace report {
namespace {

constexpr const char* style = R"(
body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:1040px;margin:2em auto;padding:0 1em}
h1{margin-bottom:.3em}h2{margin:1.6em 0 .4em;border-bottom:1px solid #ddd;font-size:1.2em}
.verdict{padding:.7em 1em;border-left:6px solid #c98a12;background:#fcf5e4}
.converged{border-color:#2a9160;background:#ebf7f0}.not_converged{border-color:#b3262b;background:#fbecec}
table{border-collapse:collapse;margin:1em 0;font-variant-numeric:tabular-nums}
th,td{text-align:left;padding:.25em 1.4em .25em 0;border-bottom:1px solid #eee}
.plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,420px),1fr));gap:1em}
figure{margin:0}figcaption span{margin-left:1em;font-size:.85em;color:#555;white-space:nowrap}
svg{width:100%;font-size:11px}svg text{fill:#555}
.line,.dots{fill:none;stroke:currentColor;stroke-width:1.6;stroke-linejoin:round}
.dots{stroke-width:6;stroke-linecap:round}.dots.many{stroke-width:2.2}
.band{fill:currentColor;opacity:.2}
)";

std::string table(const std::vector<std::vector<std::string>>& rows) {
  if (rows.size() < 2) return "";
  std::string text = "<table>";
  for (const std::vector<std::string>& row : rows) {
    text += "<tr>";
    for (const std::string& cell : row)
      text += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    text += "</tr>";
  }
  return text + "</table>\n";
}

std::string list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += "<li>" + escaped(item) + "</li>";
  return items.empty() ? "" : "<ul>" + text + "</ul>\n";
}

std::string section(const std::string& title, const std::string& lead,
                    const std::vector<Plot>& plots) {
  if (plots.empty()) return "";
  std::string text = "<h2>" + title + "</h2>\n" + lead + "<div class=\"plots\">\n";
  for (const Plot& plot : plots) text += plot.figure();
  return text + "</div>\n";
}

std::string estimates(const Summary& summary) {
  std::vector<std::vector<std::string>> rows{
      {"Quantity", "Estimate", "Standard error", "95% interval"}};
  for (const auto* group : {&summary.unknowns, &summary.combinations, &summary.derived}) {
    for (const Estimate& estimate : *group) {
      rows.push_back({estimate.name, rounded(estimate.value, estimate),
                      estimate.std_error ? fmt::format("{:.2g}", *estimate.std_error) : "none",
                      summary.interrupted ? "none" : describe_interval(estimate)});
    }
  }
  return table(rows);
}

std::string stages(const Summary& summary) {
  std::vector<std::vector<std::string>> rows{{"Stage", "Iterations", "Loss", "Stopped by"}};
  for (const StageReport& stage : summary.stages) {
    rows.push_back({name(stage.optimizer), std::to_string(stage.iterations),
                    fmt::format("{:.3g}", stage.loss), stage.stop_reason});
  }
  return fmt::format(
      "<details><summary>Method: {}. {} iterations in {:.3g} s. The loss jumps where its weights, "
      "points or "
      "start change.</summary>{}</details>",
      summary.method, summary.iterations, summary.seconds, table(rows));
}

}  // namespace
}  // namespace report

std::string to_html(const Study& study, const Summary& summary) {
  using report::escaped;
  using report::section;
  const report::Figures figures(study, summary);
  std::vector<std::string> advice;
  advice.reserve(summary.advice.size());
  for (const Advice& entry : summary.advice)
    advice.push_back(report::describe(entry, study.problem));
  std::vector<std::vector<std::string>> errors{{"Quantity", "Error", "Measure"}};
  for (const Reference& reference : study.references) {
    errors.push_back({reference.name, fmt::format("{:.2e}", reference.error(summary.solution)),
                      reference.absolute ? "root mean square" : "relative L2"});
  }
  return fmt::format(
             "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
             "<meta name=\"viewport\" "
             "content=\"width=device-width\"><title>{0}</title><style>{1}</style>\n"
             "<h1>{0}</h1><p class=\"verdict {2}\"><strong>{2}</strong>. {3}</p>\n",
             escaped(study.title), report::style, name(summary.verdict), escaped(summary.reason)) +
         report::estimates(summary) + report::list(report::remarks(study, summary)) +
         section("The fit against the readings", "", figures.readings()) +
         section("Correlation of the residuals", "", figures.correlations()) +
         section("Profiles of the likelihood", "", figures.profiles()) +
         section("Fields", "", figures.fields()) +
         section("In the course of time", "", figures.instants()) +
         section("Patches and their estimated error", "", figures.patches()) +
         section("Error against the truth", report::table(errors), figures.errors()) +
         section("Residual on fresh points", "", figures.residuals()) +
         section("Training", report::stages(summary), figures.training()) +
         section("Where to measure next", report::list(advice), figures.sensitivities()) +
         "</html>\n";
}

}  // namespace jetpinn

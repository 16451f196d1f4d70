#include "solve/summarize.hpp"

#include <cmath>

#include "jetpinn/output.hpp"
#include "problem/terms.hpp"
#include "solve/solution_state.hpp"
#include "statistics/advice.hpp"
#include "statistics/estimates.hpp"
#include "verify/verdict.hpp"

namespace jetpinn::solver {
namespace {

FitReport report_fit(const Problem& problem, const verify::Evidence& evidence) {
  const statistics::Regression& regression = evidence.fit().regression;
  FitReport report{0, regression.deviance, 0, 0, regression.freedom};
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation || !term.region.cloud) continue;
    const Vector fitted = evidence.answer->values(term.formula, *term.region.cloud);
    for (Index row = 0; row < fitted.size(); ++row) {
      if (std::isnan(term.values[row])) continue;
      const std::vector<Censoring>& censoring = term.details.censoring;
      if (censoring.empty() || censoring[row] == Censoring::none)
        report.sum_of_squares += std::pow(fitted[row] - term.values[row], 2);
      ++report.readings;
    }
  }
  const auto levels = static_cast<double>(regression.shares.size());
  report.aic = report.deviance + 2 * (regression.readings - regression.freedom + levels);
  return report;
}

}  // namespace

Summary summarize(const Problem& problem, const analysis::Structure& structure, const Plan& plan,
                  const verify::Evidence& evidence, const forward::Record& record) {
  const statistics::Fit& fit = evidence.fit();
  Summary summary;
  record.write_to(summary);
  summary.method = plan.description;
  summary.accuracy = evidence.accuracy;
  summary.noise = fit.regression.noise;
  if (problem::has_readings(problem) && fit.converged())
    summary.fit = report_fit(problem, evidence);
  summary.p_value = fit.regression.p_value;
  report_estimates(problem, fit, evidence.answer->unknowns().values(), summary);
  for (std::size_t i = 1; i < evidence.fits.size(); ++i)
    summary.alternatives.push_back(evidence.fits[i].unknowns());
  if (fit.converged()) summary.advice = advise(problem, fit);

  verify::give_verdict(problem, evidence, summary);
  summary.notes = evidence.notes;
  summary.notes.insert(summary.notes.end(), structure.warnings.begin(), structure.warnings.end());
  if (record.interrupted()) {
    mark_stopped(summary, record.out_of_time());
  } else {
    verify::take_notes(problem, fit, summary);
  }
  summary.solution = make_solution(problem, evidence.answer, fit);
  return summary;
}

}  // namespace jetpinn::solver

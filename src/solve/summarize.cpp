#include "solve/summarize.hpp"

#include "solve/solution_state.hpp"
#include "statistics/advice.hpp"
#include "statistics/estimates.hpp"
#include "verify/verdict.hpp"

namespace jetpinn::solver {

Summary summarize(const Problem& problem, const analysis::Structure& structure, const Plan& plan,
                  const verify::Evidence& evidence, const forward::Record& record) {
  const statistics::Fit& fit = evidence.fit();
  Summary summary;
  record.write_to(summary);
  summary.method = plan.description;
  summary.accuracy = evidence.accuracy;
  summary.noise = fit.regression.noise;
  summary.p_value = fit.regression.p_value;
  report_estimates(problem, fit, evidence.answer->unknowns().values(), summary);
  for (std::size_t i = 1; i < evidence.fits.size(); ++i)
    summary.alternatives.push_back(evidence.fits[i].unknowns());
  if (fit.converged()) summary.advice = advise(problem, fit);

  verify::give_verdict(problem, evidence, summary);
  summary.notes = evidence.notes;
  summary.notes.insert(summary.notes.end(), structure.warnings.begin(), structure.warnings.end());
  verify::take_notes(problem, fit, summary);
  summary.solution = make_solution(problem, evidence.answer, fit);
  return summary;
}

}  // namespace jetpinn::solver

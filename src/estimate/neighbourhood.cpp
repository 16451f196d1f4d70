#include "estimate/neighbourhood.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/chi_squared.hpp>

#include "estimate/candidates.hpp"
#include "estimate/reduced_fit.hpp"
#include "forward/composite.hpp"
#include "forward/jobs.hpp"
#include "parallel/workers.hpp"
#include "statistics/definite_factor.hpp"

namespace jetpinn::estimate {
namespace {

const forward::Composite::Member& member_of(const Fit& fit, std::size_t number) {
  return dynamic_cast<const forward::Composite&>(fit.fields()).members()[number];
}

/// `Frame::rest`. With the member's directions I, the rest's information is ((A⁻¹)_II)⁻¹ less the
/// member's own, and likewise for the gradient.
Matrix rest_of(const Fit& whole, const std::vector<Index>& directions, const Fit& alone) {
  constexpr double least_share = 1e-9;
  const problem::Unknowns unknowns = alone.fields().unknowns();
  const Index count = unknowns.size();
  const auto size = static_cast<Index>(directions.size());
  const statistics::Regression& all = whole.regression;
  const Matrix total = statistics::DefiniteFactor(all.inverse_information(directions, directions))
                           .solve(Matrix::Identity(size, size));
  const Vector scales = total.diagonal().head(count).cwiseSqrt();
  const Matrix information = (total - alone.regression.information).topLeftCorner(count, count);
  const Vector gradient = (all.gradient(directions) - alone.regression.gradient).head(count);
  const auto [shares, axes] = linalg::spectrum(scales.cwiseInverse().asDiagonal() * information *
                                               scales.cwiseInverse().asDiagonal());
  const std::vector<double> values = unknowns.values();
  const std::vector<double> slopes = unknowns.slopes();
  Matrix rest((shares.array() > least_share).count(), 1 + count);
  for (Index row = 0; row < rest.rows(); ++row) {
    const double root = std::sqrt(shares[row]);
    rest(row, 0) = axes.col(row).dot(gradient.cwiseQuotient(scales)) / root;
    for (Index k = 0; k < count; ++k) {
      rest(row, 1 + k) = root * axes(k, row) * scales[k] / slopes[k];
      rest(row, 0) -= rest(row, 1 + k) * values[k];
    }
  }
  return rest;
}

/// The member's unknowns at a clearly better fit, if a few starts find one.
std::optional<std::vector<double>> search_part(const Physics& whole, const Fit& best,
                                               std::size_t member, const std::vector<int>& readers,
                                               forward::Record& record) {
  constexpr int scattered_starts = 4;
  constexpr double doubtful_p_value = 0.1;
  const std::unique_ptr<Physics> physics = whole.part(member);
  const Problem& problem = physics->problem;
  // Its own noise is estimated afresh, so that the others' cannot hide what it misses.
  const statistics::Regression alone =
      statistics::linearized_fit(problem, member_of(best, member).result).regression;
  const statistics::Frame levels{best.regression.levels};
  const double squares =
      statistics::linearized_fit(problem, member_of(best, member).result, &levels)
          .regression.deviance;
  const boost::math::chi_squared expected(std::max(alone.freedom, 1.0));
  if (!alone.systematic && !(squares > quantile(complement(expected, doubtful_p_value))))
    return std::nullopt;

  const Neighbourhood around(whole, best, member);
  ReducedFitOptions options{whole.goals.search, whole.goals.search, 1};
  options.negligible_step = 0.5;
  options.most_rounds = 30;
  options.frame = &around.frame;
  std::optional<std::vector<double>> better;
  double lowest = around.centre.regression.deviance - clearly_better;
  for (int turn = -1; turn < scattered_starts && !record.interrupted(); ++turn) {
    Physics::Start start{around.centre.unknowns(), {}, &around.centre.fields()};
    const std::vector<double> declared = problem::starts(problem);
    const std::vector<double> own = turn < 0 ? declared : scattered(problem, declared, turn);
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (readers[around.unknowns[k]] >= 0) start.unknowns[k] = own[k];
    }
    start.unknowns = problem::starts_from(problem, problem::Unknowns::at(problem, start.unknowns));
    const auto solver = turn < 0 ? physics->lead(start, record) : physics->solver(start, record);
    if (!solver) continue;
    const Fit fit = fit_reduced(problem, *solver, options, record);
    if (!(fit.regression.deviance < lowest)) continue;
    lowest = fit.regression.deviance - clearly_better;
    better = problem::starts_from(problem, fit.fields().unknowns());
  }
  return better;
}

}  // namespace

Neighbourhood::Neighbourhood(const Physics& whole, const Fit& best)
    : physics(whole),
      unknowns(whole.problem.unknowns.size()),
      frame{best.regression.levels},
      centre(statistics::linearized_fit(whole.problem, best.solution, &frame)) {
  std::iota(unknowns.begin(), unknowns.end(), 0);
}

Neighbourhood::Neighbourhood(const Physics& whole, const Fit& best, std::size_t member)
    : own_physics(whole.part(member)),
      physics(*own_physics),
      frame{best.regression.levels},
      centre(statistics::linearized_fit(physics.problem, member_of(best, member).result, &frame)) {
  const std::vector<Index>& directions = member_of(best, member).directions;
  unknowns.assign(directions.begin(), directions.end() - centre.fields().free_modes());
  if (best.regression.null_space.cols() > 0) return;
  frame.rest = rest_of(best, directions, centre);
  centre = statistics::linearized_fit(physics.problem, centre.solution, &frame);
}

std::vector<int> sole_readers(const Fit& fit) {
  constexpr int none = -2;
  std::vector<int> readers(fit.fields().directions(), none);
  if (const auto* composite = dynamic_cast<const forward::Composite*>(&fit.fields())) {
    for (std::size_t m = 0; m < composite->members().size(); ++m) {
      for (const Index k : composite->members()[m].directions)
        readers[k] = readers[k] == none ? static_cast<int>(m) : -1;
    }
  }
  readers.resize(fit.fields().unknowns().size());
  std::ranges::replace(readers, none, -1);
  return readers;
}

std::optional<std::vector<double>> search_each_part(const Physics& physics, const Fit& best,
                                                    forward::Record& record) {
  if (best.solution.stop == forward::Stop::failed) return std::nullopt;
  const std::vector<int> readers = sole_readers(best);
  std::vector<int> members = readers;
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  members.erase(members.begin(), std::ranges::lower_bound(members, 0));
  if (members.empty()) return std::nullopt;
  std::vector<std::optional<std::vector<double>>> found(members.size());
  for_each_fit(*physics.part(members.front()), static_cast<int>(members.size()), best, record,
               [&](int i, forward::Record& own) {
                 found[i] = search_part(physics, best, members[i], readers, own);
               });
  std::optional<std::vector<double>> better;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!found[i]) continue;
    if (!better) better = problem::starts_from(physics.problem, best.fields().unknowns());
    for (std::size_t k = 0; k < found[i]->size(); ++k) {
      const Index unknown = member_of(best, members[i]).directions[k];
      if (readers[unknown] >= 0) (*better)[unknown] = (*found[i])[k];
    }
  }
  return better;
}

void for_each_fit(const Physics& physics, int count, const Fit& best, forward::Record& record,
                  const std::function<void(int, forward::Record&)>& job) {
  if (physics.is_serial()) {
    forward::run_jobs(
        physics.problem, count, parallel::worker_count(HUGE_VAL), record,
        [&] { return best.solution.fields; }, job);
    return;
  }
  for (int number = 0; number < count && !record.interrupted(); ++number) job(number, record);
}

}  // namespace jetpinn::estimate

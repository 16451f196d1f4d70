#include "solve/ranks.hpp"

#include <algorithm>
#include <numeric>

#include <boost/container_hash/hash.hpp>

#include "jetpinn/error.hpp"
#include "parallel/ranks.hpp"

namespace jetpinn {
namespace {

std::size_t fingerprint(const Problem& problem, const Options& options) {
  std::size_t hash = 0;
  const auto add = [&](const auto&... values) { (boost::hash_combine(hash, values), ...); };
  add(options.method, options.seed, options.points, options.precision, options.tolerance,
      options.placement.device);
  for (const Stage& stage : options.stages) add(stage.optimizer, stage.iterations);
  for (const Range& range : problem.domain.ranges) add(range.lower, range.upper);
  for (const UnknownDeclaration& unknown : problem.unknowns) add(unknown.start);
  for (const Term& term : problem.terms) {
    add(term.values, term.noise, term.weight, term.points);
    if (term.region.cloud) add(term.region.cloud->coordinates);
  }
  return hash;
}

void require_same_declarations(const Problem& saved, const Problem& problem) {
  const auto same_range = [](const Range& a, const Range& b) {
    return a.name == b.name && a.lower == b.lower && a.upper == b.upper && a.periodic == b.periodic;
  };
  const auto same_unknown = [](const UnknownDeclaration& a, const UnknownDeclaration& b) {
    return a.name == b.name && a.bounds.lower == b.bounds.lower && a.bounds.upper == b.bounds.upper;
  };
  const auto same = [](const auto& a, const auto& b, auto equal) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), equal);
  };
  if (!same(saved.domain.ranges, problem.domain.ranges, same_range) ||
      !same(saved.unknowns, problem.unknowns, same_unknown) ||
      names_of(saved.fields) != names_of(problem.fields)) {
    throw InputError(
        "the model to resume from has other coordinates, fields or unknowns than this problem");
  }
}

std::vector<double> concatenated(const std::vector<double>& own) {
  const std::vector<double> sizes = parallel::from_all_ranks(static_cast<double>(own.size()));
  const auto before = [&](int rank) {
    return static_cast<std::ptrdiff_t>(std::accumulate(sizes.begin(), sizes.begin() + rank, 0.0));
  };
  std::vector<double> all(before(parallel::rank_count()));
  std::copy(own.begin(), own.end(), all.begin() + before(parallel::rank()));
  parallel::sum_over_ranks(all.data(), static_cast<std::ptrdiff_t>(all.size()));
  return all;
}

}  // namespace

Readings gather(const std::shared_ptr<const Communicator>& ranks, const Readings& own) {
  Readings all{{}, {}, own.noise};
  parallel::together({{Device::host, {}, {}, ranks}}, [&] {
    const std::vector<double> dimensions = parallel::from_all_ranks(own.points.dimension);
    all.points = {static_cast<int>(*std::max_element(dimensions.begin(), dimensions.end())),
                  concatenated(own.points.coordinates)};
    if (own.points.size() > 0 && own.points.dimension != all.points.dimension) {
      throw InputError("the ranks' readings differ in their number of coordinates");
    }
    all.points.normals = concatenated(own.points.normals);
    all.values = concatenated(own.values);
  });
  return all;
}

parallel::Context solver::agreed_context(const Problem& problem, const Options& options) {
  parallel::Context context{options.placement};
  parallel::together(context, [&] {
    problem.validate();
    options.validate();
    if (options.resume) require_same_declarations(options.resume->declarations(), problem);
    if (parallel::rank_count() > 1) parallel::agree(fingerprint(problem, options), context);
  });
  return context;
}

}  // namespace jetpinn

#include "estimate/listed_stages.hpp"

#include <algorithm>

#include "estimate/network_search.hpp"
#include "problem/terms.hpp"
#include "training/field_scales.hpp"
#include "training/network_fields.hpp"
#include "training/training.hpp"

namespace jetpinn::estimate {
namespace {

/// What is left of the stages after this many iterations.
std::vector<Stage> remaining(std::vector<Stage> stages, int done) {
  while (stages.size() > 1 && stages.front().iterations > 0 && stages.front().iterations <= done) {
    done -= stages.front().iterations;
    stages.erase(stages.begin());
  }
  if (stages.front().iterations > 0)
    stages.front().iterations = std::max(stages.front().iterations - done, 1);
  return stages;
}

loss::Model first_model(const Problem& problem, const Options& options) {
  loss::Model model =
      training::initial_model(problem, options, given_start(problem, options), 0, options.seed);
  if (!options.scale || !problem::has_readings(problem)) return model;
  return training::initial_model(problem, options, training::balanced_unknowns(problem, model), 0,
                                 options.seed);
}

}  // namespace

std::shared_ptr<const forward::Approximation> run_listed_stages(const Problem& problem,
                                                                const Options& options,
                                                                forward::Record& record) {
  const loss::Model* resumed = resumed_model(options);
  loss::Model model = resumed != nullptr ? *resumed : first_model(problem, options);
  training::Optimizers optimizers(problem, options, record);
  train(
      optimizers, problem,
      remaining(training::stages_of(options), resumed != nullptr ? options.resumed_iterations : 0),
      training::choose_sampling(problem, model, options), model);
  return std::make_shared<training::NetworkFields>(problem.domain, std::move(model));
}

}  // namespace jetpinn::estimate

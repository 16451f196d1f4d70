#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "jetpinn/output.hpp"

namespace jetpinn {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json by_name(const std::vector<Estimate>& estimates) {
  Json object = Json::object();
  for (const Estimate& estimate : estimates) {
    object[estimate.name] = {{"value", estimate.value},
                             {"std_error", or_null(estimate.std_error)},
                             {"interval", or_null(estimate.interval)},
                             {"identifiable", estimate.identifiable},
                             {"at_bound", estimate.at_bound}};
  }
  return object;
}

/// Pairs each number with the name of the entry in the same place.
template <class Named>
Json labelled(const std::vector<Named>& names, const std::vector<double>& numbers) {
  Json object = Json::object();
  for (std::size_t i = 0; i < numbers.size(); ++i) object[names[i].name] = numbers[i];
  return object;
}

}  // namespace

double Reference::error(const Solution& solution) const {
  const std::vector<double> fitted = solution.evaluate(formula, points);
  std::vector<double> known;
  std::vector<double> errors;
  for (std::size_t i = 0; i < fitted.size(); ++i) {
    if (std::isnan(values.at(i))) continue;
    known.push_back(values[i]);
    errors.push_back(fitted[i] - values[i]);
  }
  const auto count = static_cast<double>(known.size());
  const auto squares = [&](const std::vector<double>& numbers) {
    const double level = is_gauge ? std::reduce(numbers.begin(), numbers.end()) / count : 0;
    double sum = 0;
    for (const double number : numbers) sum += std::pow(number - level, 2);
    return sum;
  };
  const double truth = squares(known);
  return std::sqrt(squares(errors) / (absolute || truth == 0 ? count : truth));
}

std::string to_json(const Study& study, const Summary& summary) {
  std::vector<std::string> notes = summary.notes;
  notes.insert(notes.end(), study.notes.begin(), study.notes.end());
  Json json{{"verdict", name(summary.verdict)},
            {"reason", summary.reason},
            {"method", summary.method},
            {"unknowns", by_name(summary.unknowns)},
            {"derived", by_name(summary.derived)},
            {"combinations", by_name(summary.combinations)},
            {"correlations", Json::object()},
            {"alternatives", Json::array()},
            {"starts", Json::array()},
            {"fit", nullptr},
            {"noise", Json::object()},
            {"p_value", or_null(summary.p_value)},
            {"accuracy", summary.accuracy},
            {"errors", Json::object()},
            {"advice", Json::array()},
            {"notes", notes},
            {"stages", Json::array()},
            {"seconds", summary.seconds}};
  std::vector<Estimate> all = summary.unknowns;
  all.insert(all.end(), summary.derived.begin(), summary.derived.end());
  for (std::size_t i = 0; i < summary.correlations.size(); ++i) {
    json["correlations"][all[i].name] = labelled(all, summary.correlations[i]);
  }
  for (const auto& values : summary.alternatives)
    json["alternatives"].push_back(labelled(all, values));
  for (const StartReport& start : summary.starts) {
    json["starts"].push_back({{"origin", start.origin},
                              {"unknowns", labelled(all, start.unknowns)},
                              {"deviance", start.deviance}});
  }
  if (const auto& fit = summary.fit) {
    json["fit"] = {{"sum_of_squares", fit->sum_of_squares},
                   {"deviance", fit->deviance},
                   {"aic", fit->aic},
                   {"readings", fit->readings},
                   {"degrees_of_freedom", fit->degrees_of_freedom}};
  }
  for (const NoiseReport& noise : summary.noise) {
    json["noise"][noise.term] = {{"levels", noise.levels}, {"stated", noise.stated}};
  }
  for (const Reference& reference : study.references) {
    if (!summary.interrupted) json["errors"][reference.name] = reference.error(summary.solution);
  }
  for (const Advice& advice : summary.advice) {
    json["advice"].push_back({{"field", advice.field},
                              {"at", labelled(study.problem.domain.ranges, advice.point)},
                              {"sensitivity", labelled(all, advice.sensitivities)},
                              {"narrowing", labelled(all, advice.narrowing)}});
  }
  for (const StageReport& stage : summary.stages) {
    json["stages"].push_back({{"optimizer", name(stage.optimizer)},
                              {"iterations", stage.iterations},
                              {"loss", stage.loss},
                              {"stop_reason", stage.stop_reason}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace jetpinn

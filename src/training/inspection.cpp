#include "training/inspection.hpp"

#include <algorithm>
#include <cmath>

#include "jets/plan.hpp"
#include "loss/loss.hpp"
#include "problem/terms.hpp"

namespace jetpinn::training {

Inspection::Inspection(const loss::Model& model, const Domain& domain, const loss::LossTerm& term)
    : model_(model), domain_(domain), formula_(term.formula) {
  constexpr Index enough = 256;
  const Index available = term.points.size();
  points_ = static_cast<int>(std::min(available, enough));
  Points chosen(term.points.dimension, {});
  for (int p = 0; p < points_; ++p) {
    const Index index = p * available / points_;
    chosen.append(term.points, index);
    for (int k = 0; k < outputs(); ++k) targets_.push_back(term.target(index, k));
  }
  const Formula both{Formula(formula_.arguments()), problem::all_fields(model.fields.size())};
  loss::Loss loss(model, domain, {{term.name, both, chosen}});
  std::vector<double> numbers(loss.rows());
  loss.residuals(model.parameters.data(), numbers.data());
  for (auto at = numbers.begin(); at != numbers.end(); at += both.outputs()) {
    values_.insert(values_.end(), at, at + inputs());
    field_values_.insert(field_values_.end(), at + inputs(), at + both.outputs());
  }
  try {
    update();
  } catch (const std::exception&) {
    // The loss says which term threw, and where.
    loss::Loss failing(model, domain, {term});
    failing.explain_undefined(model.parameters.data());
  }
}

void Inspection::update() {
  residuals_.resize(targets_.size());
  partials_.resize(targets_.size() * inputs());
  formula_.evaluate(points_, values_.data(), residuals_.data(), partials_.data());
  for (std::size_t row = 0; row < targets_.size(); ++row) residuals_[row] -= targets_[row];
}

int Inspection::order(int i) const {
  return jets::order(argument(i).derivative);
}

bool Inspection::reads(int k, int i) const {
  for (int p = 0; p < points_; ++p) {
    if (std::abs(partial(p, k, i)) > 0) return true;
  }
  return false;
}

int Inspection::leading(int k) const {
  int found = -1;
  for (int i = 0; i < inputs(); ++i) {
    if (is_field(i) && reads(k, i) && (found < 0 || order(i) > order(found))) found = i;
  }
  return found;
}

double Inspection::size(int point, int i) const {
  const int field = argument(i).index;
  const double level =
      model_.is_logarithmic(field) ? field_values_[point * model_.fields.size() + field] : 1;
  return problem::derivative_size(domain_, argument(i).derivative) * model_.map(field).scale *
         level;
}

double typical(std::vector<double> numbers) {
  // The tails of a narrow load, which would otherwise set a scale that its peak overflows.
  constexpr double negligible_share = 1e-12;
  constexpr double vanishing = 1e-60;
  double largest = 0;
  for (const double number : numbers)
    largest = std::isfinite(number) ? std::max(largest, number) : largest;
  const auto end = std::remove_if(numbers.begin(), numbers.end(), [=](double v) {
    return !(std::isfinite(v) && v > negligible_share * largest && v > vanishing);
  });
  if (end == numbers.begin()) return 0;
  const auto middle = numbers.begin() + (end - numbers.begin()) / 2;
  std::nth_element(numbers.begin(), middle, end);
  return *middle;
}

}  // namespace jetpinn::training

#include "training/residual_scales.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "problem/terms.hpp"
#include "training/inspection.hpp"

namespace jetpinn::training {
namespace {

/// Divides each output k by Π (divisor / reference)^powers[k].
struct Division {
  struct Divisor {
    double reference = 1;
    std::vector<double> powers;
  };
  std::size_t outputs = 0;
  std::vector<Divisor> divisors;

  void operator()(int count, const double* in, double* out, double* partials) const {
    const std::size_t width = outputs + divisors.size();
    // Unknowns are the same at every point, so their powers are taken once.
    std::vector<double> known(divisors.size(), NAN);
    std::vector<double> factors(outputs);
    std::fill_n(partials, count * outputs * width, 0.0);
    for (int p = 0; p < count; ++p, in += width) {
      const bool changed = !std::equal(known.begin(), known.end(), in + outputs);
      std::copy_n(in + outputs, known.size(), known.begin());
      for (std::size_t k = 0; k < outputs; ++k, ++out, partials += width) {
        if (changed) factors[k] = factor(k, in + outputs);
        *out = in[k] * factors[k];
        partials[k] = factors[k];
        for (std::size_t d = 0; d < divisors.size(); ++d) {
          if (divisors[d].powers[k] != 0)
            partials[outputs + d] = -divisors[d].powers[k] * *out / known[d];
        }
      }
    }
  }

  [[nodiscard]] double factor(std::size_t k, const double* values) const {
    double product = 1;
    for (const Divisor& divisor : divisors) {
      const double ratio = divisor.reference / *values++;
      if (divisor.powers[k] != 0)
        product *= divisor.powers[k] == 1 ? ratio : std::pow(ratio, divisor.powers[k]);
    }
    return product;
  }
};

/// For each output, the mean square of its terms in observed fields. Other fields can shrink along
/// with an unknown, as a pressure can with a density, and so must not count.
std::vector<double> observed_terms(const Inspection& term, const std::vector<bool>& observed) {
  std::vector<double> sums(term.outputs());
  for (int i = 0; i < term.inputs(); ++i) {
    if (!term.is_field(i) || !observed[term.argument(i).index] || term.order(i) == 0) continue;
    for (int k = 0; k < term.outputs(); ++k) {
      for (int p = 0; p < term.points(); ++p)
        sums[k] += std::pow(term.partial(p, k, i) * term.value(p, i), 2);
    }
  }
  return sums;
}

/// The power of a positive unknown with which each output's terms grow.
std::vector<double> powers_of(int unknown, Inspection term, const std::vector<bool>& observed) {
  constexpr double change = 1e-4;
  std::vector<double> powers = observed_terms(term, observed);
  for (int i = 0; i < term.inputs(); ++i) {
    if (!(term.argument(i) == Argument{Argument::Kind::unknown, unknown})) continue;
    for (int p = 0; p < term.points(); ++p) term.value(p, i) *= std::exp(change);
  }
  term.update();
  const std::vector<double> after = observed_terms(term, observed);
  for (std::size_t k = 0; k < powers.size(); ++k) {
    powers[k] = std::log(after[k] / powers[k]) / (2 * change);
    if (!std::isfinite(powers[k]) || std::abs(powers[k]) < 1e-6) powers[k] = 0;
  }
  return powers;
}

/// Moves a share of each output's whole power to the unknown that has most of it, so that the
/// lesser ones are no longer pushed up by what residual is left.
void give_to_dominant(double share, std::vector<std::vector<double>>& powers) {
  for (std::size_t k = 0; !powers.empty() && k < powers.front().size(); ++k) {
    const auto weaker = [k](const auto& a, const auto& b) {
      return std::abs(a[k]) < std::abs(b[k]);
    };
    std::vector<double>& dominant = *std::max_element(powers.begin(), powers.end(), weaker);
    for (std::vector<double>& other : powers) {
      if (&other != &dominant) dominant[k] += std::exchange(other[k], 0);
    }
    dominant[k] *= share;
  }
}

/// An equation led by a logarithmic field is divided by that field, so that it holds as firmly
/// where the field is tiny. Each is also divided by the unknowns that it grows with.
Formula unshrinkable(const Problem& problem, const Formula& formula, const Inspection& term,
                     const loss::Model& model, std::optional<double> guard) {
  std::vector<Formula> parts{formula};
  Division division{static_cast<std::size_t>(formula.outputs()), {}};
  const auto divide_by = [&](const Formula& divisor, double reference, std::vector<double> powers) {
    if (std::all_of(powers.begin(), powers.end(), [](double power) { return power == 0; })) return;
    parts.push_back(divisor);
    division.divisors.push_back({reference, std::move(powers)});
  };
  std::vector<bool> observed;
  for (int field = 0; field < static_cast<int>(model.fields.size()); ++field) {
    observed.push_back(problem::is_read(problem, Term::Role::observation, field));
    std::vector<double> powers(formula.outputs());
    for (int k = 0; model.is_logarithmic(field) && k < formula.outputs(); ++k) {
      const int i = term.leading(k);
      powers[k] = i >= 0 && term.argument(i).index == field ? 1 : 0;
    }
    divide_by(Field{field}, 1, powers);
  }
  const std::vector<double> values = model.unknown_values();
  std::vector<std::vector<double>> powers(values.size(), std::vector<double>(formula.outputs()));
  for (int k = 0; k < static_cast<int>(values.size()); ++k) {
    if (model.unknowns[k].bounds.lower >= 0) powers[k] = powers_of(k, term, observed);
  }
  if (guard) give_to_dominant(*guard, powers);
  for (int k = 0; k < static_cast<int>(values.size()); ++k)
    divide_by(Unknown{k}, values[k], powers[k]);
  return parts.size() == 1 ? formula : Formula(Formula(parts), formula.outputs(), division);
}

/// How much output k changes when the networks' outputs change by 1.
double responsiveness(const Inspection& term, int k, bool is_condition, const loss::Model& model) {
  std::vector<double> sizes;
  for (int p = 0; p < term.points(); ++p) {
    double sum = 0;
    for (int i = 0; i < term.inputs(); ++i) {
      if (!term.is_field(i)) continue;
      double size = term.size(p, i);
      if (is_condition && term.order(i) == 0 && model.is_logarithmic(term.argument(i).index)) {
        // At the value that the condition asks for, which may be decades from the present one.
        const double ratio = term.implied_value(p, k, i) / term.value(p, i);
        if (std::isfinite(ratio) && ratio > 0) size *= ratio;
      }
      sum += std::pow(term.partial(p, k, i) * size, 2);
    }
    sizes.push_back(std::sqrt(sum));
  }
  const double size = typical(sizes);
  return size > 0 ? size : 1;
}

}  // namespace

void normalize(const Problem& problem, const Term& term, const loss::Model& model,
               std::optional<double> guard, loss::LossTerm& placed) {
  // A bound that holds has no slope, so it is measured by the formula that it bounds.
  loss::LossTerm measured = placed;
  measured.formula = term.formula;
  if (term.role == Term::Role::equation) {
    measured.formula = placed.formula = unshrinkable(
        problem, term.formula, Inspection(model, problem.domain, measured), model, guard);
  }
  const Inspection inspection(model, problem.domain, measured);
  for (int k = 0; k < inspection.outputs(); ++k) {
    placed.scales[k] /= responsiveness(inspection, k, term.role == Term::Role::condition, model);
  }
}

}  // namespace jetpinn::training

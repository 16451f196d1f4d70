#include "training/singularities.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "problem/terms.hpp"
#include "training/inspection.hpp"

namespace jetpinn::training {
namespace {

using geometry::Landmark;
using geometry::pi;

/// The conditions on one side of a corner.
struct Side {
  bool has_condition = false;
  /// The fields whose values are prescribed; NaN where the value depends on an unknown.
  std::map<int, double> values;
};

Side side_at(const Problem& problem, const loss::Model& model, const geometry::Point& point) {
  const int dimension = problem.domain.dimension();
  Points at(dimension, {point.begin(), point.begin() + dimension});
  at.normals.assign(dimension, 1);
  Side side;
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::condition ||
        !geometry::covers(problem.domain, term.region, point.data())) {
      continue;
    }
    side.has_condition = true;
    const Inspection inspection(model, problem.domain, {term.name, term.formula, at, term.values});
    for (int k = 0; k < inspection.outputs(); ++k) {
      const int i = inspection.leading(k);
      if (i < 0 || inspection.order(i) > 0) continue;
      double value = inspection.implied_value(0, k, i);
      for (int j = 0; j < inspection.inputs(); ++j) {
        const bool sought =
            inspection.argument(j).kind == Argument::Kind::unknown || inspection.is_field(j);
        if (j != i && sought && inspection.reads(k, j)) value = NAN;
      }
      side.values[inspection.argument(i).index] = value;
    }
  }
  return side;
}

bool is_singular(const Problem& problem, const loss::Model& model, const Landmark& corner,
                 bool isotropic) {
  if (corner.angle > 1.2 * pi) return true;
  const auto side = [&](double distance, double sign) {
    return side_at(problem, model,
                   corner.place(std::polar(distance, sign * corner.angle / 2),
                                geometry::centre(problem.domain)));
  };
  const std::array near{side(1e-6, 1), side(1e-6, -1)};
  if (isotropic && near[0].has_condition != near[1].has_condition) {
    return !near[0].values.empty() || !near[1].values.empty();
  }
  // Across a true jump, the gap does not close as the corner comes nearer.
  std::array far{side(1e-3, 1), side(1e-3, -1)};
  return std::any_of(near[0].values.begin(), near[0].values.end(), [&](const auto& entry) {
    const auto& [field, value] = entry;
    if (near[1].values.count(field) == 0) return false;
    const double gap = std::abs(value - near[1].values.at(field));
    const double rounding = 1e-9 * std::abs(value) + 1e-14;
    return !(gap <= rounding + 0.5 * std::abs(far[0].values[field] - far[1].values[field]));
  });
}

/// The weight in a derivative of the pure partial of this order.
double weight_of(const Derivative& derivative, int axis, int order) {
  for (const Partial& part : derivative) {
    if (part.orders[axis] == order && total_order(part.orders) == order) return part.weight;
  }
  return 0;
}

/// The length over which output k's solutions in `field` decay inwards from the face, where its
/// first derivative carries them out against its second; 0 if that holds on under half the face.
double layer_thickness(const Inspection& equation, int k, int field, int axis, double outwards) {
  std::vector<double> thicknesses;
  for (int p = 0; p < equation.points(); ++p) {
    std::array<double, 2> coefficients{};
    for (int i = 0; i < equation.inputs(); ++i) {
      if (!equation.is_field(i) || equation.argument(i).index != field) continue;
      for (const int order : {1, 2}) {
        coefficients[order - 1] +=
            equation.partial(p, k, i) * weight_of(equation.argument(i).derivative, axis, order);
      }
    }
    const double thickness = -outwards * coefficients[1] / coefficients[0];
    if (thickness > 0) thicknesses.push_back(thickness);
  }
  return 2 * static_cast<int>(thicknesses.size()) > equation.points() ? typical(thicknesses) : 0;
}

/// The real part of factor · f(the point relative to the landmark, over `length`).
Feature about(const Landmark& landmark, Feature::Function function, std::complex<double> factor,
              double length, double exponent = 1) {
  Feature feature{function, {}, 0, factor, exponent};
  const std::complex<double> turn = std::conj(landmark.bisector) / length;
  for (int i = 0; i < 2; ++i) {
    const auto gradient = (i == 0 ? turn : turn * std::complex(0.0, 1.0)) / landmark.units[i];
    feature.gradient[landmark.axes[i]] = gradient;
    feature.shift -= gradient * landmark.position[i];
  }
  return feature;
}

}  // namespace

std::vector<Landmark> find_singularities(const Problem& problem, const loss::Model& model) {
  constexpr std::size_t most = 16;
  std::vector<Landmark> found = geometry::holes(problem.domain);
  const MultiIndex orders = problem::highest_orders(problem);
  for (int a = 0; a < problem.domain.dimension(); ++a) {
    for (int b = a + 1; b < problem.domain.dimension(); ++b) {
      const bool isotropic = orders[a] >= 2 && orders[a] == orders[b];
      for (const Landmark& corner : geometry::corners(problem.domain, {a, b}, isotropic)) {
        if (is_singular(problem, model, corner, isotropic)) found.push_back(corner);
      }
    }
  }
  found.resize(std::min(found.size(), most));
  return found;
}

std::vector<Landmark> find_layers(const Problem& problem, const loss::Model& model) {
  constexpr double thin = 1.0 / 40;
  std::vector<Landmark> found;
  const Domain& domain = problem.domain;
  for (int face = 0; face < 2 * domain.dimension(); ++face) {
    const int axis = face / 2;
    const Range& range = domain.ranges[axis];
    const double outwards = face % 2 == 0 ? -1 : 1;
    const double position = face % 2 == 0 ? range.lower : range.upper;
    const Points points =
        sample(domain, at(Coordinate{axis}, position), 32, Layout::low_discrepancy);
    if (range.periodic || problem::highest_orders(problem)[axis] != 2 || points.size() == 0)
      continue;
    geometry::Point point{};
    std::copy_n(points[0], domain.dimension(), point.begin());
    const Side side = side_at(problem, model, point);
    std::vector<double> thicknesses;
    for (const Term& term : problem.terms) {
      if (term.role != Term::Role::equation || side.values.empty()) continue;
      const Inspection equation(model, domain, {term.name, term.formula, points});
      for (int k = 0; k < equation.outputs(); ++k) {
        for (const auto& entry : side.values) {
          thicknesses.push_back(layer_thickness(equation, k, entry.first, axis, outwards));
        }
      }
    }
    const double thickness = typical(thicknesses);
    if (thickness == 0 || thickness > thin * range.length()) continue;
    found.push_back(
        {Landmark::Kind::layer, {axis, axis}, {position, position}, {-outwards * thickness, 1}});
  }
  return found;
}

void add_features(const Landmark& landmark, bool nonlinear, NetworkOptions& network) {
  using Function = Feature::Function;
  const std::complex<double> real_part = 1;
  const std::complex<double> imaginary_part(0, -1);
  if (landmark.kind == Landmark::Kind::layer) {
    for (const double thickness : {landmark.units[0], 3 * landmark.units[0]}) {
      Feature& decay = network.features.emplace_back(
          Feature{Function::exp, {}, landmark.position[0] / thickness});
      decay.gradient[landmark.axes[0]] = -1 / thickness;
    }
    return;
  }
  if (landmark.kind == Landmark::Kind::hole) {
    const double typical_distance = std::sqrt(landmark.radius);
    network.features.push_back(about(landmark, Function::log, 0.5 * real_part, typical_distance));
    for (const auto part : {real_part, imaginary_part}) {
      network.features.push_back(about(landmark, Function::power, part, landmark.radius, -1));
    }
    return;
  }
  const Feature angle = about(landmark, Function::log, imaginary_part * 2.0 / landmark.angle, 1);
  network.bypass.push_back(angle);
  if (landmark.angle > pi) {
    for (const int n : {1, 2, 4}) {
      for (const auto part : {real_part, imaginary_part}) {
        network.bypass.push_back(
            about(landmark, Function::power, part, 1, n * pi / landmark.angle));
      }
    }
  }
  if (!nonlinear) return;
  network.features.push_back(angle);
  // Where a velocity jumps, the pressure has a pole.
  for (const auto part : {real_part, imaginary_part}) {
    network.bypass.push_back(about(landmark, Function::power, part, 0.01, -1));
  }
}

double fading(const std::vector<Landmark>& landmarks, const double* point) {
  constexpr double corner_width = 0.1;
  constexpr double hole_width = 0.3;
  double factor = 1;
  for (const Landmark& landmark : landmarks) {
    const double squared = std::norm(landmark.relative(point));
    if (landmark.kind == Landmark::Kind::corner)
      factor *= squared / (squared + corner_width * corner_width);
    if (landmark.kind == Landmark::Kind::hole)
      factor *= std::sqrt(squared / (squared + hole_width * hole_width));
  }
  return factor;
}

}  // namespace jetpinn::training

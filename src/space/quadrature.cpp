#include "space/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <boost/math/special_functions/legendre.hpp>

#include "jetpinn/detail/flat_cells.hpp"
#include "space/geometry.hpp"

namespace jetpinn::space {
namespace {

using Emit = std::function<void(const Point& point, double weight)>;

/// A switch on a face of the box, or an edge.
struct Restriction {
  const Switch* own = nullptr;
  Axes fixed{};
  Point at{};
};

/// Along each axis, the least and the greatest change of φ across the box.
struct Steepness {
  Point least{};
  Point greatest{};
  /// What the slope itself may change by.
  Point bend{};

  Steepness(const Geometry& geometry, const Box& box, const Switch& own) {
    const Box real = geometry.physical(box);
    const auto& bounds = own.slopes.over(real, geometry.unknowns);
    for (int axis = 0; axis < geometry.system.dimension(); ++axis) {
      if (!(real.width(axis) > 0)) continue;
      const auto [lower, upper] = bounds[1 + axis];
      least[axis] = std::fmax(std::fmax(lower, -upper), 0.0) * real.width(axis);
      greatest[axis] = std::fmax(upper, -lower) * real.width(axis);
      bend[axis] = (upper - lower) * real.width(axis);
    }
  }

  /// From 0 to 1: how squarely lines along the axis meet the surface.
  [[nodiscard]] double share(int axis) const {
    const double most = *std::max_element(greatest.begin(), greatest.end());
    if (!(most > 0 && std::isfinite(most))) return 0;
    // The second summand only decides among axes that are all bad.
    return (least[axis] + 1e-6 * greatest[axis]) / most;
  }
};

int height_axis(const Geometry& geometry, const Box& box,
                const std::vector<const Switch*>& switches) {
  Point worst;
  worst.fill(HUGE_VAL);
  for (const Switch* own : switches) {
    const Steepness steepness(geometry, box, *own);
    for (int axis = 0; axis < max_coordinates; ++axis)
      worst[axis] = std::min(worst[axis], steepness.share(axis));
  }
  int best = first_of(box.axes());
  for (int axis = best; axis < max_coordinates; ++axis) {
    if (box.axes()[axis] && worst[axis] > worst[best]) best = axis;
  }
  return best;
}

class Integration {
 public:
  Integration(const Geometry& geometry, const Box& box, int count, bool thins_short_pieces)
      : geometry_(geometry), box_(box), count_(count), thins_(thins_short_pieces) {}

  /// Over these axes, with the innermost lines along `height`.
  void run(Axes axes, int height, const std::vector<Restriction>& functions,
           const Emit& emit) const {
    if (axes.none()) return emit(box_.lower, 1);
    over_base(axes, height, functions, [&](Point point, double weight) {
      const std::vector<double> places = crossings(point, height, functions);
      for (std::size_t i = 0; i + 1 < places.size(); ++i) {
        const double length = places[i + 1] - places[i];
        const double share = length / box_.width(height);
        if (!(share > negligible)) continue;
        for (const auto [node, part] : rule_for(share)) {
          point[height] = places[i] + length * (node + 1) / 2;
          emit(point, weight * share * part);
        }
      }
    });
  }

  /// The feet of the lines along `height`.
  void over_base(Axes axes, int height, const std::vector<Restriction>& functions,
                 const Emit& emit) const {
    axes.reset(height);
    std::vector<Restriction> on_faces;
    for (Restriction function : functions) {
      if ((function.own->axes & axes).none()) continue;
      if (function.own->axes[height]) {
        function.fixed.set(height);
        // Within the box, in case an inner switch lies on its face.
        const double margin = geometry_.nudge(height) / geometry_.stretch(height);
        function.at[height] = box_.lower[height] + margin;
        on_faces.push_back(function);
        function.at[height] = box_.upper[height] - margin;
      }
      on_faces.push_back(function);
    }
    run(axes, first_of(axes), on_faces, emit);
  }

  /// With the ends of the line.
  [[nodiscard]] std::vector<double> crossings(const Point& foot, int axis,
                                              const std::vector<Restriction>& functions) const {
    const Box real = geometry_.physical(box_);
    std::vector<double> places{real.lower[axis], real.upper[axis]};
    for (const Restriction& function : functions) {
      if (!function.own->axes[axis]) continue;
      Point point = foot;
      for (int a = 0; a < max_coordinates; ++a)
        point[a] = function.fixed[a] ? function.at[a] : point[a];
      function.own->add_crossings(geometry_.physical(point), axis, geometry_.unknowns, places);
    }
    if (axis == geometry_.system.time) {
      for (double& place : places) place = (place - geometry_.begin) / geometry_.duration;
    }
    return places;
  }

 private:
  static constexpr double negligible = 1e-7;

  [[nodiscard]] const std::vector<std::array<double, 2>>& rule_for(double share) const {
    static const std::vector<std::array<double, 2>> outline{
        {-0.9999, 1.0 / 12}, {-0.447, 5.0 / 12}, {0.447, 5.0 / 12}, {0.9999, 1.0 / 12}};
    if (count_ == 0) return outline;
    const auto thinned = static_cast<int>(std::ceil(count_ * std::sqrt(std::sqrt(share)))) + 1;
    return gauss_rule(thins_ ? std::min(count_, thinned) : count_);
  }

  const Geometry& geometry_;
  const Box& box_;
  int count_;
  bool thins_;
};

std::vector<Restriction> unrestricted(const std::vector<const Switch*>& switches) {
  std::vector<Restriction> functions;
  functions.reserve(switches.size());
  for (const Switch* own : switches) functions.push_back({own});
  return functions;
}

}  // namespace

const std::vector<std::array<double, 2>>& gauss_rule(int count) {
  static const auto rules = [] {
    std::vector<std::vector<std::array<double, 2>>> all(highest_degree + 5);
    for (int n = 1; n < static_cast<int>(all.size()); ++n) {
      for (const double x : boost::math::legendre_p_zeros<double>(n)) {
        const double weight = 1 / ((1 - x * x) * std::pow(boost::math::legendre_p_prime(n, x), 2));
        all[n].push_back({x, weight});
        if (x > 0) all[n].push_back({-x, weight});
      }
      std::sort(all[n].begin(), all[n].end());
    }
    return all;
  }();
  return rules.at(count);
}

std::vector<Sample> gauss_grid(const Box& box, int count) {
  std::vector<Sample> samples{{box.lower}};
  for (int axis = 0; axis < max_coordinates; ++axis) {
    if (!(box.width(axis) > 0)) continue;
    std::vector<Sample> longer;
    longer.reserve(samples.size() * count);
    for (const auto [node, weight] : gauss_rule(count)) {
      for (Sample sample : samples) {
        sample.point[axis] = box.middle(axis) + node * box.width(axis) / 2;
        sample.weight *= weight;
        longer.push_back(sample);
      }
    }
    samples = std::move(longer);
  }
  return samples;
}

std::vector<Sample> fill(const Geometry& geometry, const Box& box,
                         const std::vector<const Switch*>& switches, int count) {
  std::vector<Sample> samples;
  Integration(geometry, box, count, true)
      .run(box.axes(), height_axis(geometry, box, switches), unrestricted(switches),
           [&](const Point& point, double weight) { samples.push_back({point, weight}); });
  return samples;
}

std::vector<SurfaceSample> surface_of(const Geometry& geometry, const Box& box,
                                      const std::vector<const Switch*>& switches,
                                      const Switch& sought, int count) {
  // A level function loses more to rounding than a coordinate does.
  constexpr double nudges = 8;
  const int height = height_axis(geometry, box, {&sought});
  const Integration integration(geometry, box, count, false);
  const std::vector<Restriction> functions = unrestricted(switches);
  const std::vector<Restriction> up_to_sought(
      functions.begin(), functions.begin() + (std::find(switches.begin(), switches.end(), &sought) -
                                              switches.begin()));
  std::vector<SurfaceSample> samples;
  integration.over_base(box.axes(), height, functions, [&](Point point, double weight) {
    std::vector<Restriction> with_sought = up_to_sought;
    with_sought.push_back({&sought});
    const std::vector<double> known = integration.crossings(point, height, up_to_sought);
    for (const double place : integration.crossings(point, height, with_sought)) {
      if (std::binary_search(known.begin(), known.end(), place)) continue;
      point[height] = place;
      SurfaceSample sample{{point, weight}};
      const std::vector<double>& slopes =
          sought.slopes.at(geometry.physical(point), geometry.unknowns);
      double length = 0;
      double scaled_length = 0;
      for (int axis = 0; axis < geometry.system.dimension(); ++axis) {
        length = std::hypot(length, slopes[1 + axis]);
        scaled_length =
            std::hypot(scaled_length, slopes[1 + axis] * box.width(axis) * geometry.stretch(axis));
      }
      const double rise = slopes[1 + height] * box.width(height) * geometry.stretch(height);
      if (!(std::abs(rise) > 0 && std::isfinite(length))) continue;
      for (int axis = 0; axis < geometry.system.dimension(); ++axis) {
        sample.direction.normal[axis] = slopes[1 + axis] / length;
        if (slopes[1 + axis] != 0)
          sample.direction.nudge[axis] =
              std::copysign(nudges * geometry.nudge(axis), slopes[1 + axis]);
      }
      sample.weight *= std::min(scaled_length / std::abs(rise), 10.0);
      samples.push_back(sample);
    }
  });
  return samples;
}

Axes axes_to_clear(const Geometry& geometry, const Box& box, const Switch& own) {
  constexpr double least_share = 0.1;
  constexpr double comparable = 0.4;
  const Steepness steepness(geometry, box, own);
  Axes axes;
  const double most = *std::max_element(steepness.bend.begin(), steepness.bend.end());
  for (int axis = 0; axis < geometry.system.dimension(); ++axis) {
    if (steepness.share(axis) >= least_share) return {};
    axes[axis] = own.axes[axis] && !(steepness.bend[axis] < comparable * most);
  }
  return axes;
}

}  // namespace jetpinn::space

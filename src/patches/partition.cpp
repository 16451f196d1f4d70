#include "patches/partition.hpp"

#include <cmath>
#include <limits>

#include "problem/formula_source.hpp"

namespace jetpinn::patches {
namespace {

/// A layer in which nothing has time to change. It only gives the fields a value there.
Segment instant(const Range& range, double place, double evaluated_at) {
  constexpr double negligible = 1e-24;
  return {0, negligible * range.length(), evaluated_at, evaluated_at, place};
}

}  // namespace

double Segment::shortest_patch(double x) const {
  constexpr double least_roundings = 32;
  constexpr double least_share = 1e-32;
  return std::max(least_roundings * std::numeric_limits<double>::epsilon() * std::abs(x),
                  least_share * (upper - lower));
}

std::vector<Segment> partition(const analysis::LineSystem& system,
                               const std::vector<analysis::Cut>& cuts,
                               const analysis::Impulses& impulses,
                               const std::vector<double>& unknowns, double thinness) {
  std::vector<std::vector<const Event*>> events(cuts.size());
  for (const Event& event : system.events) {
    const double place = problem::value_at(event.place, unknowns);
    if (!(place >= system.range.lower && place <= system.range.upper)) continue;
    const auto cut = std::partition_point(cuts.begin(), cuts.end() - 1,
                                          [=](const analysis::Cut& c) { return c.after < place; });
    events[cut - cuts.begin()].push_back(&event);
  }

  std::vector<Segment> segments;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const analysis::Cut& cut = cuts[i];
    const bool is_last = i + 1 == cuts.size();
    // The two ends of a periodic line are one place.
    std::optional<analysis::Layer> layer;
    if (!is_last || !system.range.periodic) layer = impulses.layer_at(cut, unknowns, thinness);
    const bool jumps = layer || !events[i].empty();
    if (i == 0 && jumps) segments.push_back(instant(system.range, cut.at, cut.after));
    if (layer) {
      const double width = layer->half_width;
      segments.push_back(
          {-width, width, -width, width, cut.at,
           std::make_shared<const std::vector<analysis::Equation>>(std::move(layer->equations))});
    }
    if (jumps) segments.back().events = events[i];
    if (!is_last) {
      segments.push_back(
          {cut.at, cuts[i + 1].at, cut.after, std::max(cut.after, cuts[i + 1].before)});
      segments.back().lower_error = cut.error;
      segments.back().upper_error = cuts[i + 1].error;
    } else if (jumps) {
      segments.push_back(instant(system.range, cut.at, cut.before));
    }
  }
  return segments;
}

}  // namespace jetpinn::patches

#include "patches/scan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jetpinn::patches {

using expression::Interval;
using expression::Op;

Scan::Scan(const expression::Expression& expression)
    : program_(*expression.graph, expression.outputs),
      arguments_(program_.arguments.size()),
      bounds_(program_.steps.size()),
      steps_(program_.steps.size()) {
  const auto varies = [](const expression::Node& node) {
    return node.has_coordinate || node.field >= 0;
  };
  for (int s = 0; s < static_cast<int>(program_.steps.size()); ++s) {
    const expression::Node& step = program_.steps[s];
    if (step.op > Op::divide ? varies(step) : step.op == Op::divide && varies(program_.steps[step.b]))
      watched_.push_back({s});
  }
}

void Scan::Watch::see(double value) {
  lowest = std::fmin(lowest, value);
  highest = std::fmax(highest, value);
}

bool Scan::Watch::explains(double width) const {
  // Of a function that the samples resolve, no gap holds this share of the whole change. Bounds
  // are loose, so a small share of its size means nothing either.
  constexpr double share_of_change = 0.5;
  constexpr double share_of_size = 0.01;
  return width <= share_of_change * (highest - lowest) ||
         width <= share_of_size * std::max(highest, -lowest);
}

void Scan::enclose_between(const double* first, const double* second) {
  for (std::size_t i = 0; i < arguments_.size(); ++i)
    arguments_[i] = {std::min(first[i], second[i]), std::max(first[i], second[i])};
  enclose(program_, arguments_.data(), bounds_.data());
}

double Scan::width_of(int step) const {
  return std::isnan(bounds_[step].width()) ? 0 : bounds_[step].width();
}

/// Branch and bound, the widest gap first.
bool Scan::close_in(Watch& watch, const Read& read, std::vector<double>& suspects) {
  constexpr int most_cuts = 300;
  constexpr double finest = 8 * std::numeric_limits<double>::epsilon();
  // Bounds this many times wider than all that was seen are more than loose.
  constexpr double telling_excess = 1e3;
  const auto arguments_at = [&](double s) {
    std::vector<double> values;
    values.reserve(arguments_.size());
    for (const Argument& argument : program_.arguments) values.push_back(read(argument, s));
    return values;
  };
  std::vector<Gap>& gaps = watch.gaps;
  std::make_heap(gaps.begin(), gaps.end());
  for (int cut = 0; !gaps.empty() && !watch.explains(gaps.front().width); ++cut) {
    if (cut == most_cuts)
      return gaps.front().width < telling_excess * std::max(watch.highest, -watch.lowest);
    std::pop_heap(gaps.begin(), gaps.end());
    const auto [width, from, to] = gaps.back();
    gaps.pop_back();
    const std::vector<double> first = arguments_at(from);
    const std::vector<double> last = arguments_at(to);
    const double middle = (from + to) / 2;
    const std::vector<double> between = arguments_at(middle);
    if (to - from < finest || between == first || between == last) continue;
    suspects.push_back(middle);
    program_.trace(between.data(), steps_.data());
    watch.see(steps_[watch.step]);
    for (const bool left : {true, false}) {
      enclose_between(between.data(), (left ? first : last).data());
      gaps.push_back({width_of(watch.step), left ? from : middle, left ? middle : to});
      std::push_heap(gaps.begin(), gaps.end());
    }
  }
  return true;
}

bool Scan::find_suspects(const std::vector<double>& samples, const double* values, const Read& read,
                         std::vector<double>& suspects) {
  const std::size_t inputs = arguments_.size();
  for (Watch& watch : watched_) {
    watch.lowest = watch.highest = NAN;
    watch.gaps.clear();
  }
  for (std::size_t i = 0; i < samples.size(); ++i, values += inputs) {
    program_.trace(values, steps_.data());
    if (i > 0) enclose_between(values - inputs, values);
    for (Watch& watch : watched_) {
      watch.see(steps_[watch.step]);
      if (i > 0 && width_of(watch.step) > 0)
        watch.gaps.push_back({width_of(watch.step), samples[i - 1], samples[i]});
    }
  }
  return std::all_of(watched_.begin(), watched_.end(),
                     [&](Watch& watch) { return close_in(watch, read, suspects); });
}

double Scan::rounding_error(const double* values) {
  program_.trace(values, steps_.data());
  enclose_rounding(program_, steps_.data(), bounds_.data());
  return width_of(program_.outputs.front()) / 2;
}

}  // namespace jetpinn::patches

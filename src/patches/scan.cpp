#include "patches/scan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jetpinn::patches {

using expression::Interval;
using expression::Op;

Scan::Scan(const expression::Expression& expression, bool rough)
    : program_(*expression.graph, expression.outputs),
      arguments_(program_.arguments.size()),
      bounds_(program_.steps.size()),
      steps_(program_.steps.size()) {
  const auto varies = [=](const expression::Node& node) {
    return rough ? node.has_coordinate && node.op != Op::input
                 : node.has_coordinate || node.field >= 0;
  };
  for (int s = 0; s < static_cast<int>(program_.steps.size()); ++s) {
    const expression::Node& step = program_.steps[s];
    if (step.op > Op::divide ? varies(step)
                             : step.op == Op::divide && varies(program_.steps[step.b]))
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
  std::vector<Gap>& gaps = watch.gaps;
  std::make_heap(gaps.begin(), gaps.end());
  for (int cut = 0; !gaps.empty() && !watch.explains(gaps.front().width); ++cut) {
    if (cut == most_cuts)
      return gaps.front().width < telling_excess * std::max(watch.highest, -watch.lowest);
    std::pop_heap(gaps.begin(), gaps.end());
    const Gap gap = gaps.back();
    gaps.pop_back();
    const double middle = (gap.from + gap.to) / 2;
    const std::size_t between = visited_.size();
    for (const Argument& argument : program_.arguments) visited_.push_back(read(argument, middle));
    const auto repeats = [&](std::size_t end) {
      return std::equal(visited_.data() + between, visited_.data() + visited_.size(),
                        &visited_[end]);
    };
    if (gap.to - gap.from < finest || repeats(gap.first) || repeats(gap.last)) continue;
    suspects.push_back(middle);
    program_.trace(&visited_[between], steps_.data());
    watch.see(steps_[watch.step]);
    for (Gap half : {Gap{0, gap.from, middle, gap.first, between},
                     Gap{0, middle, gap.to, between, gap.last}}) {
      enclose_between(&visited_[half.first], &visited_[half.last]);
      half.width = width_of(watch.step);
      gaps.push_back(half);
      std::push_heap(gaps.begin(), gaps.end());
    }
  }
  return true;
}

bool Scan::find_suspects(const std::vector<double>& samples, const double* values, const Read& read,
                         std::vector<double>& suspects) {
  const std::size_t inputs = arguments_.size();
  visited_.assign(values, values + samples.size() * inputs);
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
        watch.gaps.push_back(
            {width_of(watch.step), samples[i - 1], samples[i], (i - 1) * inputs, i * inputs});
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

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
      watched_.push_back(s);
  }
}

/// Also leaves every step's bounds.
double Scan::width_between(int step, const double* first, const double* second) {
  for (std::size_t i = 0; i < arguments_.size(); ++i)
    arguments_[i] = {std::min(first[i], second[i]), std::max(first[i], second[i])};
  enclose(program_, arguments_.data(), 0, bounds_.data());
  return std::isnan(bounds_[step].width()) ? 0 : bounds_[step].width();
}

void Scan::close_in(int step, double from, double to, const Read& read,
                    std::vector<double>& suspects) {
  // Once the bounds have shrunk this far, the points on the way have seen the change, or there was
  // none and the bounds were merely loose.
  constexpr double resolved = 0.1;
  constexpr double finest = 4 * std::numeric_limits<double>::epsilon();
  const auto arguments_at = [&](double s) {
    std::vector<double> values;
    values.reserve(arguments_.size());
    for (const Argument& argument : program_.arguments) values.push_back(read(argument, s));
    return values;
  };
  std::vector<double> first = arguments_at(from);
  std::vector<double> last = arguments_at(to);
  double widest = 0;
  for (double width = 0; width >= resolved * widest && to - from > finest;) {
    const double middle = suspects.emplace_back((from + to) / 2);
    std::vector<double> between = arguments_at(middle);
    const double left = width_between(step, first.data(), between.data());
    const double right = width_between(step, between.data(), last.data());
    (left > right ? to : from) = middle;
    (left > right ? last : first) = std::move(between);
    width = std::max(left, right);
    if (width == 0) return;
    if (std::isfinite(width)) widest = std::max(widest, width);
  }
}

void Scan::find_suspects(const std::vector<double>& samples, const double* values, const Read& read,
                         std::vector<double>& suspects) {
  // Of a function that the samples resolve, no gap holds this share of the whole change.
  constexpr double suspicious = 0.5;
  const std::size_t inputs = arguments_.size();
  struct Seen {
    double lowest = HUGE_VAL, highest = -HUGE_VAL, widest = 0;
    std::size_t gap = 0;
  };
  std::vector<Seen> seen(watched_.size());
  for (std::size_t i = 0; i < samples.size(); ++i, values += inputs) {
    program_.trace(values, steps_.data());
    if (i > 0) width_between(0, values - inputs, values);
    for (std::size_t w = 0; w < watched_.size(); ++w) {
      Seen& own = seen[w];
      own.lowest = std::min(own.lowest, steps_[watched_[w]]);
      own.highest = std::max(own.highest, steps_[watched_[w]]);
      if (i == 0 || !(bounds_[watched_[w]].width() > own.widest)) continue;
      own.widest = bounds_[watched_[w]].width();
      own.gap = i;
    }
  }
  for (std::size_t w = 0; w < watched_.size(); ++w) {
    const auto [lowest, highest, widest, gap] = seen[w];
    if (gap > 0 && !(widest <= suspicious * (highest - lowest)))
      close_in(watched_[w], samples[gap - 1], samples[gap], read, suspects);
  }
}

double Scan::rounding_error(const double* values) {
  for (std::size_t i = 0; i < arguments_.size(); ++i) arguments_[i] = {values[i], values[i]};
  enclose(program_, arguments_.data(), 0.6 * std::numeric_limits<double>::epsilon(), bounds_.data());
  const double width = bounds_[program_.outputs.front()].width();
  return std::isfinite(width) ? width / 2 : 0;
}

}  // namespace jetpinn::patches
